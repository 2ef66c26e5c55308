package tests

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
)

// These tests sleep for ten seconds each. They stand here, and not beside the tests of their
// subjects, since go test runs few packages at once, and this one waits for that long anyway.

func TestShmemtestReportsADeadlock(t *testing.T) {
	t.Parallel()
	const child = "SHMEMTEST_DEADLOCK"
	if os.Getenv(child) != "" {
		shmemtest.Run(t, 2, func(pe *shmem.PE) { []*shmem.Team{pe.World(), pe.Host()}[pe.Rank()].Barrier() })
	}
	// The child is killed, so its temporary files go where this test removes them.
	job := testjob.Start(t, exec.Command("env", child+"=1", "TMPDIR="+t.TempDir(), "sh", "-c", `exec "$@" 2>&1`, "sh", os.Args[0], "-test.run=^"+t.Name()+"$"))
	for _, want := range []string{
		`^farside: every PE has been blocked `, `^  PE 0: waiting in Barrier \(long_wait_test.go:\d+\) for PE 1 to arrive$`, `^  PE 1: `,
	} {
		if got := job.ReadLine(); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("got %q, want a match for %s", got, want)
		}
	}
}

// PE 1 exits into a shutdown hook that calls a barrier, while PE 0 waits for ever.
func TestStuckJavaHookEndsTheJob(t *testing.T) {
	t.Parallel()
	r := testjob.Run(t, 2, append(testjob.Java(t, "java/testdata/Endings.java"), "stuck_hook")...)
	want := regexp.MustCompile(`^farside: every PE has been blocked .*\n  PE 0: waiting in shmem_long_wait .*\n  PE 1: waiting in shmem_barrier_all for PE 0 to arrive\n`)
	if r.Status != 3 || r.Stdout != "" || !want.MatchString(r.Stderr) {
		t.Errorf("want status 3 and a report, got %v", r)
	}
}

func TestFilterThatNeverEndsIsKilled(t *testing.T) {
	t.Parallel()
	const want = `farside: the PEs have ended; waiting for "sleep" to finish with their output
farside: killed "sleep", which the PEs left running; output may be lost
`
	cmd := testjob.Command(t, 1, "bash", "-c", `echo > >(exec sleep 1000)`)
	began := time.Now()
	if r := testjob.Exec(t, cmd); r.Status != 0 || r.Stderr != want || time.Since(began) > 25*time.Second {
		t.Errorf("after %v, got %v", time.Since(began), r)
	}
}
