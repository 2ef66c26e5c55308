// Package install tests an installed Farside, as build systems and job scripts use it.
package install

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// runScripts runs the scripts of a folder. Each starts with ring.c in its own, and can state
// what it needs beyond make and cc: "need c++" skips the rest as testjob.Need does.
func runScripts(t *testing.T, folder string, variables ...string) {
	testscript.Run(t, testscript.Params{
		Dir:      folder,
		Deadline: time.Now().Add(3 * time.Minute),
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			env.Vars = append(env.Vars, variables...)
			return os.CopyFS(env.WorkDir, os.DirFS("testdata/common"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"need": func(script *testscript.TestScript, _ bool, needs []string) {
				testjob.Need(script.Value(testKey{}).(testing.TB), needs...)
			},
		},
	})
}

type testKey struct{}

func TestScripts(t *testing.T) {
	t.Parallel()
	prefix := testjob.Prefix(t)
	runScripts(t, "testdata", "INSTALLED="+prefix, "PATH="+filepath.Join(prefix, "bin")+":"+os.Getenv("PATH"))
}
