package wait

import (
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/cleanup"
	"github.com/farside/farside/internal/host/job"
)

// A call that never blocks still yields after this many failures in a row, as
// a loop around it is a wait.
const (
	pollsPerYield        = 1024
	pollsPerYieldCrowded = 8
	// A loop of tests serves the network more often than it yields.
	pollsPerServing = 256
)

const successesPerCarry = 64

// polling is the state of a PE's loops of tests.
type polling struct {
	pollMask         uint32         // one less than PollsPerYield
	asked            *atomic.Uint32 // in the PE's PEInfo, where C reads it too
	failedPolls      atomic.Uint32
	partialSuccesses atomic.Uint32
	lastFailures     atomic.Uint32
	failingSince     atomic.Int64
	nextPollShow     atomic.Int64
}

// Polled takes note of the outcome of a call that tests instead of waiting,
// and returns it. Describe says what a test that failed was for.
func (pe *Waiter) Polled(call string, succeeded bool, describe func() string) bool {
	if succeeded {
		pe.notePartialSuccess() // as when only some of several elements are ready
	} else if !pe.PollFailed() {
		pe.KeepsFailing(call, pe.FailedPolls(), describe)
	}
	return succeeded
}

// PollSucceeded is Polled for a test of one element that succeeded.
func (pe *Waiter) PollSucceeded() {
	if pe.failedPolls.Load() != 0 {
		pe.notePartialSuccess()
	}
}

// notePartialSuccess is for a success that may be one step in a loop that still waits, and which therefore needs the porter.
func (pe *Waiter) notePartialSuccess() {
	if pe.failedPolls.Load() != 0 {
		pe.failedPolls.Store(0)
		pe.lastFailures.Store(0)
	}
	if pe.HasPorter() && pe.partialSuccesses.Add(1)%successesPerCarry == 0 {
		pe.advance(Memory)
	}
}

// PollFailed counts a test that failed, and reports false if KeepsFailing must follow.
func (pe *Waiter) PollFailed() bool {
	failures := pe.failedPolls.Load() + 1
	atom.StoreRelease32(&pe.failedPolls, failures) // a lost count does no harm
	return failures&pe.pollMask != 0 && pe.asked.Load() == 0
}

// FailedPolls returns how many tests have failed in a row.
func (pe *Waiter) FailedPolls() uint32 { return pe.failedPolls.Load() }

// PollsPerYield returns how many failures come between calls of KeepsFailing. It is a power of two.
func (pe *Waiter) PollsPerYield() uint32 { return pe.pollMask + 1 }

// KeepsFailing does for a loop of tests what Until does for a wait. It is
// also called for any test that fails while the PE's PEInfo says Asked.
func (pe *Waiter) KeepsFailing(call string, failures uint32, describe func() string) {
	pe.CleanUps.RunPostponed(cleanup.NoTeam)
	began := sys.Now()
	if pe.asked.Load() != 0 {
		pe.asked.Store(0)
		pe.reporter.ShowPoll(call, describe())
	}
	if pe.poller != nil {
		pe.poller.Attend()
	}
	pe.advance(Memory)
	if pe.PollsPerYield() != pollsPerServing || failures%pollsPerYield == 0 {
		before := sys.Now()
		pe.yield()
		if pe.spinTurns > 0 {
			pe.noteYield(sys.Now()-before > switchingYield)
		}
	}
	if _, ended := pe.job.Ending(); ended {
		pe.reporter.BeginSleeping(call)
		pe.LeaveIfEnded()
	}
	t, earlier := sys.Now(), pe.lastFailures.Swap(failures)
	pe.reporter.NoteCost(t - began + time.Duration(min(failures-earlier, pe.PollsPerYield()))*pollCost)
	if failures <= earlier || earlier == 0 { // some test has succeeded since
		pe.failingSince.Store(int64(t))
		pe.reporter.NoteProgress()
	}
	pe.noteWaiting(t)
	failing := t - time.Duration(pe.failingSince.Load())
	if failing > CheckEvery && t > time.Duration(pe.nextPollShow.Load()) { // in case the PE is stopped later
		pe.nextPollShow.Store(int64(t + CheckEvery))
		pe.reporter.ShowPoll(call, describe())
	}
	if failing > patience {
		if cause := pe.reporter.Quitter(); cause != "" {
			pe.Fail(job.Faultf(pe.rank, call, "%s", cause))
		}
	}
}
