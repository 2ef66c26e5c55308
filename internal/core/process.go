package core

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/farside/farside/internal/heap"
	"github.com/farside/farside/internal/job"
	"github.com/farside/farside/internal/mem"
	"github.com/farside/farside/internal/wait"
)

// OfProcess returns the PE that this process is: a member of the launcher's
// job, or else a job of its own. A process calls it once. The Leave hook
// ends the process, and is called once.
func OfProcess(call string, hooks wait.Hooks, backing func(mem.File) heap.Backing) (*PE, error) {
	j, rank, err := job.Attach()
	solo := errors.Is(err, job.ErrNoLauncher)
	if solo {
		j, err = job.Create(1, mem.Cores())
	}
	if err != nil {
		return nil, &job.Fault{Rank: job.RankOfProcess(), Call: call, Cause: err}
	}
	var leaving sync.Mutex
	exit := hooks.Leave
	hooks.Leave = func(e job.Ending) {
		leaving.Lock() // for good: other threads stop here
		if solo && e.Message != "" {
			fmt.Fprintln(os.Stderr, e.Message)
		}
		exit(e)
	}
	return New(Config{
		Job: j, Rank: rank, Backing: backing(j.Heap()), RaceTokens: new(sync.Map),
		Hooks: hooks,
	}), nil
}
