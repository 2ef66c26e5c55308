package tests

import (
	"os/exec"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestClosedStreamsStayFree(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"before", "after"} {
		testjob.Exec(t, exec.Command(program(t), "closed-streams", when)).Output(t)
		testjob.Run(t, 4, "--virtual-hosts=4", program(t), "closed-streams", when).Output(t)
	}
}

func TestLauncherWithClosedStreams(t *testing.T) {
	t.Parallel()
	line := testjob.Command(t, 2, program(t), "ring").Args
	testjob.Exec(t, exec.Command("sh", append([]string{"-c", `exec "$@" <&- >&- 2>&-`, "sh"}, line...)...)).Output(t)
}
