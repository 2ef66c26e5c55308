// Package rdma has the scenarios that prove gets and large puts one-sided, for each test that has a fabric to run them on.
package rdma

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// These are the scenarios of testdata/scenarios.c, and of the Go program.
var (
	InC  = strings.Fields("reallocated heap freed grown globals record_then_transfer transfer_then_record sleeper forked sparse")
	InGo = strings.Fields("heap reallocated transfer_then_record")
)

// A Fabric says how to start a job that has RDMA.
type Fabric struct {
	Launcher string
	Env      []string
}

// Prove runs scenarios in one job, whose targets are stopped during transfers.
func (f Fabric) Prove(t *testing.T, program string, scenarios ...string) {
	t.Helper()
	f.run(t, []string{"env"}, program, "stopped", scenarios)
}

// RunUnder runs scenarios under a command, such as prlimit, with which gets and puts may need their targets.
func (f Fabric) RunUnder(t *testing.T, wrapper []string, program string, scenarios ...string) {
	t.Helper()
	f.run(t, wrapper, program, "running", scenarios)
}

func (f Fabric) run(t *testing.T, wrapper []string, program, targets string, scenarios []string) {
	t.Helper()
	line := slices.Concat(wrapper, []string{f.Launcher, "run", "-n", "3", "--virtual-hosts", "2", program, targets}, scenarios)
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = "/" // which any user may enter
	cmd.Env = slices.Concat(cmd.Environ(), []string{"FARSIDE_ENCRYPT=off"}, f.Env)
	if got := strings.Fields(testjob.Exec(t, cmd).Output(t)); !slices.Equal(got, scenarios) {
		t.Errorf("the job ran %q, want %q", got, scenarios)
	}
}
