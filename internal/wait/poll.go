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
	if failures%pollsPerYield == 0 || pe.spinTurns == 0 && failures%pollsPerYieldCrowded == 0 {
		pe.keepsFailing(call, failures)
	}
	return false
}

func (pe *Waiter) keepsFailing(call string, failures uint32) {
	yieldCore()
	if _, ended := pe.job.Ending(); ended {
		pe.publish(call, 1)
		pe.LeaveIfEnded()
	}
	quitter, found := pe.findQuitter()
	switch since := time.Duration(pe.pollsDoomed.Load()); {
	case !found:
	case since == 0 || failures <= pollsPerYield && pe.spinTurns > 0 || failures <= pollsPerYieldCrowded:
		pe.pollsDoomed.Store(int64(now())) // the first sighting in this run of failures
	case now()-since > patience:
		w := pe.Begin(call, Memory)
		w.Fail(quitterFormat, quitter)
	}
}
