package dist_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

// TestModels has Spin visit every state of the models of Tasks and Wait, and find the faults that they can be given.
func TestModels(t *testing.T) {
	if testing.Short() {
		return // they do not depend on how Go's code is built or run
	}
	testjob.Need(t, "spin", "gcc")
	const tasks, wait, sound = "tasks.pml", "internal/engine/wait.pml", "errors: 0"
	for _, c := range []struct{ model, settings, want string }{
		{tasks, "-DN=3 -DMOST_TASKS=3 -DMOST_OWED=3", sound},
		{tasks, "-DN=4 -DMOST_TASKS=2 -DMOST_OWED=2", sound},
		{tasks, "-DN=3 -DMOST_TASKS=3 -DMOST_OWED=2 -DGAVE_NOTE", "assertion violated (tasks==0)"},
		{wait, "-DN=3 -DMESSAGES=3", sound},
		{wait, "-DN=4 -DMESSAGES=2", sound},
		{wait, "-DN=3 -DMESSAGES=3 -DONE_TALLY", "assertion violated (unhandled[phase]==0)"},
		{wait, "-DN=3 -DMESSAGES=3 -DNO_STAMPS", "assertion violated (1==phase)"},
	} {
		t.Run(filepath.Base(c.model)+" "+c.settings, func(t *testing.T) {
			const script = `spin $1 -a "$0" && gcc -w -DSAFETY -o pan pan.c && ./pan -m1000000`
			cmd := exec.Command("sh", "-c", script, must.Get(filepath.Abs(c.model)), c.settings)
			cmd.Dir = t.TempDir()
			if got := testjob.Exec(t, cmd).Output(t); !strings.Contains(got, c.want) || strings.Contains(got, "too small") {
				t.Errorf("want %q in a whole search, and got:\n%s", c.want, got)
			}
		})
	}
}
