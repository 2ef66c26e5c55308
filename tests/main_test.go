// Package tests runs the runtime as real processes, under the launcher.
package tests

import (
	"flag"
	"fmt"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) {
	// Most jobs here sleep, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	testjob.Main(m)
}

func program(t *testing.T) string { return testjob.Build(t, "./scenarios") }

func run(t *testing.T, n int, args ...string) testjob.Result {
	t.Helper()
	return testjob.Run(t, n, program(t), args...)
}

func wantOutput(t *testing.T, r testjob.Result, want string) {
	t.Helper()
	if got := r.Output(t); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func parallel(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

// A stagedJob has three PEs, each blocked in a call or waiting for its cue.
type stagedJob struct {
	*testjob.Job
	t    *testing.T
	pids [3]int
}

func stage(t *testing.T, args ...string) stagedJob {
	t.Helper()
	j := stagedJob{Job: testjob.Start(t, testjob.Command(t, 3, program(t), args...)), t: t}
	for range j.pids {
		var rank, pid int
		line := j.ReadLine()
		if _, err := fmt.Sscanf(line, "PE %d is process %d", &rank, &pid); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		j.pids[rank] = pid
	}
	return j
}

const cue = syscall.SIGUSR1

func (j stagedJob) signal(rank int, sig syscall.Signal) stagedJob {
	j.t.Helper()
	if err := syscall.Kill(j.pids[rank], sig); err != nil {
		j.t.Fatalf("PE %d: %v\n%v", rank, err, j.Wait())
	}
	return j
}
