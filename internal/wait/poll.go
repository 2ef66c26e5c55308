package wait

import (
	"time"

	"github.com/farside/farside/internal/mem"
)

// A call that never blocks still yields after this many failures in a row, as
// a loop around it is a wait.
const (
	pollsPerYield        = 1024
	pollsPerYieldCrowded = 8
)

// Polled takes note of the outcome of a call that tests instead of waiting,
// and returns it.
func (pe *Waiter) Polled(call string, succeeded bool) bool {
	failures := pe.failedPolls.Load()
	if succeeded {
		if failures != 0 {
			mem.StoreRelease32(&pe.failedPolls, 0)
		}
		return true
	}
	failures++
	mem.StoreRelease32(&pe.failedPolls, failures) // a lost count does no harm
	if failures&(pe.PollsPerYield()-1) == 0 {
		pe.KeepsFailing(call, failures)
	}
	return false
}

// PollsPerYield returns how many failures come between calls of KeepsFailing. It is a power of two.
func (pe *Waiter) PollsPerYield() uint32 {
	switch {
	case pe.progress != nil:
		return 1
	case pe.spinTurns == 0:
		return pollsPerYieldCrowded
	}
	return pollsPerYield
}

// KeepsFailing does for a loop of tests what Sleep does for a wait.
func (pe *Waiter) KeepsFailing(call string, failures uint32) {
	if pe.progress != nil {
		pe.progress.Poll()
	}
	pe.yield()
	if _, ended := pe.job.Ending(); ended {
		pe.publish(call, 1)
		pe.LeaveIfEnded()
	}
	if failures <= pe.PollsPerYield() {
		pe.failingSince.Store(int64(now()))
	} else if failing := now() - time.Duration(pe.failingSince.Load()); failing > patience {
		if quitter, found := pe.findQuitter(); found {
			w := pe.Begin(call, Memory)
			w.Fail(quitterFormat, quitter)
		}
		pe.warnIfForsaken(call, failing)
	}
}
