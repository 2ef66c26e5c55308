// Package tests runs the runtime as real processes, under the launcher.
package tests

import (
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func program(t *testing.T) string { return testjob.Build(t, "./scenarios") }

func wantOutput(t *testing.T, r testjob.Result, want string) {
	t.Helper()
	if got := r.Output(t); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A stagedJob has three PEs, each blocked in a call or waiting for its cue.
type stagedJob struct {
	*testjob.Job
	t    *testing.T
	pids []int
}

func stage(t *testing.T, args ...string) stagedJob {
	t.Helper()
	j := testjob.Start(t, testjob.Command(t, 3, append([]string{program(t)}, args...)...))
	return stagedJob{j, t, j.ReadPIDs(3)}
}

const cue = syscall.SIGUSR1

func (j stagedJob) signal(rank int, sig syscall.Signal) stagedJob {
	j.t.Helper()
	if err := syscall.Kill(j.pids[rank], sig); err != nil {
		j.t.Fatalf("PE %d: %v\n%v", rank, err, j.Wait())
	}
	return j
}
