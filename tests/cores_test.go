package tests

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestEachPETakesItsShareOfTheCores(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		pes               int
		scenario, setting string
		want              int
	}{
		{1, "threads", "", sys.Cores()}, {2, "threads", "", (sys.Cores() + 1) / 2}, {sys.Cores() + 1, "threads", "", 1},
		{2, "threads", "5", 5}, {2, "own-threads", "", 7},
	} {
		cmd := exec.Command(testjob.Launcher(t), "run", "-n", fmt.Sprint(c.pes), program(t), c.scenario)
		cmd.Env = append(os.Environ(), "GOMAXPROCS="+c.setting)
		wantOutput(t, testjob.Exec(t, cmd), fmt.Sprintln(c.want))
	}
}
