package job_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/farside/farside/internal/host/job"
)

func newJob(t *testing.T, size, cores int) *job.Job {
	t.Helper()
	j, err := job.Create(size, cores)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { equal(t, "Close", j.Close(), nil) })
	return j
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func inGoroutines(n int, f func(int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { f(i) })
	}
	group.Wait()
}

func TestCreate(t *testing.T) {
	for _, size := range []int{1, 2, 3, job.MaxSize} {
		j := newJob(t, size, 2)
		equal(t, "Size", j.Size(), size)
		equal(t, "Crowded", j.Crowded(), size > 2)
		equal(t, "State", j.State(size-1), job.Starting)
	}
	for _, size := range []int{-1, 0, job.MaxSize + 1} {
		_, err := job.Create(size, 2)
		equal(t, "error", fmt.Sprint(err), fmt.Sprintf("a job has 1 to 65535 PEs, not %d", size))
	}
}

func TestOneProcessAtATimeIsAPE(t *testing.T) {
	j := newJob(t, 2, 2)
	for state, want := range map[job.State]bool{job.Starting: true, job.Running: false, job.Finalizing: false, job.Finalized: true} {
		j.PEInfo(1).SetState(state)
		equal(t, fmt.Sprint("Claim in state ", state), j.PEInfo(1).Claim(), want)
		equal(t, "running", j.State(1) == job.Running, want || state == job.Running)
	}
	equal(t, "the other PE", j.State(0), job.Starting)
}

func TestExitsAndWhereabouts(t *testing.T) {
	j := newJob(t, 3, 2)
	equal(t, "AnyExited", j.AnyExited(), false)
	j.MarkExited(1)
	equal(t, "exits", [3]bool{j.AnyExited(), j.Exited(0), j.Exited(1)}, [3]bool{true, false, true})

	equal(t, "nobody waits", j.Whereabouts(1), "")
	j.PEInfo(2).SetCall("Barrier")
	equal(t, "another waits", j.Whereabouts(1), " while PE 2 waited in Barrier")
	j.PEInfo(1).SetCall(strings.Repeat("x", 100))
	equal(t, "a long name", j.PEInfo(1).Call(), strings.Repeat("x", 51))
	j.PEInfo(1).SetCall("Lock")
	equal(t, "it waited itself", j.Whereabouts(1), " in Lock")
}

func TestTheFirstEndingWins(t *testing.T) {
	const size = 8
	j := newJob(t, size, 2)
	_, ended := j.Ending()
	equal(t, "ended", ended, false)
	awaited, winners := make(chan job.Ending), make(chan job.Ending, size)
	go func() { awaited <- j.AwaitEnding() }()
	j.PEInfo(3).Doorbell.Store(1)
	inGoroutines(size, func(rank int) {
		if e := (job.Ending{Rank: rank, Status: 10 + rank, Message: fmt.Sprint("from ", rank)}); j.End(e) {
			winners <- e
		}
	})
	if len(winners) != 1 {
		t.Fatalf("%d PEs were first", len(winners))
	}
	equal(t, "a sleeper's bell", j.PEInfo(3).Doorbell.Load(), 2)
	select {
	case e := <-awaited:
		equal(t, "AwaitEnding", e, <-winners)
	case <-time.After(time.Minute):
		t.Fatal("AwaitEnding did not return")
	}
}

func TestALongEndingIsCut(t *testing.T) {
	j := newJob(t, 1, 1)
	j.End(job.Ending{Message: strings.Repeat("x", 1<<20)})
	e, _ := j.Ending()
	equal(t, "length", len(e.Message), 64<<10)
	equal(t, "the PEInfo after it", j.State(0), job.Starting)
}

func TestFault(t *testing.T) {
	fault := job.Faultf(2, "Put", "stopped: %w", io.EOF)
	equal(t, "text", fault.Error(), "shmem: PE 2: Put: stopped: EOF")
	equal(t, "wraps its cause", errors.Is(fault, io.EOF), true)
	equal(t, "text without a PE", job.Faultf(-1, "Put", "no").Error(), "shmem: Put: no")
}

func TestAttachSaysWhyItCannot(t *testing.T) {
	for _, c := range []struct{ variable, value, want string }{
		{"FARSIDE_JOB", "", job.ErrNoLauncher.Error()},
		{"FARSIDE_JOB", "0,3", `FARSIDE_JOB="0,3" was not set by this version of the launcher`},
		{"FARSIDE_JOB", "0,-1,-1,-1", "descriptor -1 is not the job's shared memory"},
	} {
		t.Run(c.variable+"="+c.value, func(t *testing.T) {
			t.Setenv(c.variable, c.value)
			if _, _, err := job.Attach(); err == nil || !strings.HasPrefix(err.Error(), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestRankOfProcess(t *testing.T) {
	equal(t, "without a launcher", job.RankOfProcess(), -1)
	for _, setting := range job.Environ(5, 8, 3, 4, 6) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	equal(t, "with one", job.RankOfProcess(), 5)
}
