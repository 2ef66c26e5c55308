package wait

import (
	"cmp"
	"time"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/job"
)

const (
	// showEvery keeps the cost of describing, which walks the stack and allocates, away from waits that soon end.
	showEvery = CheckEvery / 2
	// patience does the same for the search for proofs. No conclusion rests on it.
	patience = 500 * time.Millisecond

	// These are generous guesses at what cannot be timed: a sleep's time in the
	// kernel, the network's thread taking over from a sleeper, and a test that fails.
	sleepCost    = 30 * time.Microsecond
	takeoverCost = 500 * time.Microsecond
	pollCost     = 200 * time.Nanosecond
)

// check comes before each sleep. It shows the wait, and leaves it if there is no point in going on.
func (w *Call) check(describe func() (string, job.Meeting), hopeless func(time.Duration) string) {
	pe, t := w.pe, sys.Now()
	if w.nextCheck == 0 {
		w.began = cmp.Or(w.began, t)
		w.nextCheck, w.nextShow = t+CheckEvery, w.began+showEvery
		pe.reporter.BeginSleeping(w.Name)
	}
	pe.LeaveIfEnded()
	if w.woke != 0 {
		pe.reporter.NoteCost(t - w.woke + pe.sleepCost)
		w.woke = 0
	}
	if t >= w.nextShow {
		w.nextShow = t + showEvery // what it sees may change
		pe.reporter.Show(&w.Blocked, w.Name, describe)
	}
	if t < w.nextCheck {
		return
	}
	w.nextCheck = t + CheckEvery
	if w.Kind != Transfer && !w.isBehind {
		pe.noteWaiting(t)
		if doom := pe.CleanUps.Doomed(); doom != "" {
			pe.giveWay(doom, nil)
		}
	}
	if t-w.began > patience {
		if w.Kind >= Lock {
			w.failFor(pe.reporter.Quitter())
		}
		w.failFor(pe.reporter.Deadlock(&w.Blocked, w.standing()))
	}
	if hopeless != nil {
		w.failFor(hopeless(t - w.began))
	}
}

func (w *Call) standing() hang.Standing {
	// Only a PE that runs can come to hold something back, so that is asked second.
	isIdle := w.Kind == Final || w.Kind < Cancellable && w.pe.Alone()
	switch {
	case !isIdle || w.pe.isHolding():
		return hang.NotStalled
	case w.Kind == Final:
		return hang.StalledFinally
	case w.Kind == Memory:
		return hang.StalledOnMemory
	}
	return hang.Stalled
}

func (w *Call) failFor(cause string) {
	if cause == "" {
		return
	}
	w.stopPolling()
	fault := job.Faultf(w.pe.rank, w.Name, "%s", cause)
	if w.Kind == Transfer { // which may be a step of a handler, or of another transport
		w.pe.End(1, w.pe.Cite(fault))
	}
	w.pe.Fail(fault)
}

func (pe *Waiter) noteWaiting(t time.Duration) {
	if !pe.reporter.NoteWaiting(t) {
		return
	}
	if pe.hooks.Waiting != nil {
		pe.hooks.Waiting()
	}
	if pe.WhileWaiting != nil {
		pe.WhileWaiting()
	}
}
