package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func checkout(t *testing.T) string {
	t.Helper()
	folder, err := testjob.Checkout()
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	return testjob.Exec(t, cmd).Output(t)
}

// The makes run at once, on one build folder.
func TestInstallsWhereItIsTold(t *testing.T) {
	testjob.Prefix(t)
	source, root := checkout(t), t.TempDir()
	relative, err := filepath.Rel(source, root+"/relative")
	if err != nil {
		t.Fatal(err)
	}
	for folder, settings := range map[string][]string{
		"it's  a, b":        {"PREFIX=" + root + "/it's  a, b"},
		"relative":          {"PREFIX=" + relative},
		"the stage/opt/far": {"DESTDIR=" + root + "/the stage", "PREFIX=/opt/far"},
	} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			if log, err := exec.Command("make", append([]string{"-C", source, "install"}, settings...)...).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, log)
			}
			bin, program := filepath.Join(root, folder, "bin"), filepath.Join(t.TempDir(), "ring")
			output(t, exec.Command(bin+"/oshcc", "-o", program, "testdata/common/ring.c"))
			if got := output(t, exec.Command(bin+"/oshrun", "-np", "2", program)); got != "Farside: 2 PEs, got 101\n" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestWarningsAreErrorsOnlyInCI(t *testing.T) {
	testjob.Need(t, "make")
	for ci, want := range map[string]bool{"true": true, "": false} {
		cmd := exec.Command("make", "-n", "-C", checkout(t), "BUILD="+t.TempDir(), "HOLDS_BUILD_LOCK=1", "CI="+ci)
		if got := strings.Contains(output(t, cmd), "-Werror"); got != want {
			t.Errorf("with CI=%s, -Werror is used: %v", ci, got)
		}
	}
}

// Go rebuilds a package only for the files in its own folder.
func TestGoSeesEveryHeaderOfTheCore(t *testing.T) {
	testjob.Need(t, "cc")
	core := filepath.Join(checkout(t), "capi", "core")
	watched := output(t, exec.Command("go", "list", "-f", "{{range .HFiles}} {{.}} {{end}}", core))
	for _, header := range strings.Fields(output(t, exec.Command("cc", "-MM", core+"/glue.h"))) {
		if filepath.Ext(header) != ".h" {
			continue
		}
		name := filepath.Base(header)
		used, _ := os.Stat(header)
		seen, _ := os.Stat(filepath.Join(core, name))
		if !os.SameFile(used, seen) || !strings.Contains(watched, " "+name+" ") {
			t.Errorf("capi/core needs a link to %s", header)
		}
	}
}
