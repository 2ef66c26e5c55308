// Package wait has the one loop in which a PE's calls block. It spins, then yields its core, then sleeps on a futex.
// Meanwhile it advances whatever needs the PE's time, and tells package hang what it waits for.
package wait

import (
	"context"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/job"
)

// A Kind says what can end a wait.
type Kind uint8

// The kinds of wait.
const (
	Collective  Kind = iota // the other members arriving
	Final                   // the same, in a PE that promises to do nothing more
	Lock                    // the holder unlocking
	Memory                  // any store to this PE's memory
	Cancellable             // that, or something outside the job
	Transfer                // the network; this is a step of some call, and no sign of a hang or of progress
)

// A Call describes a call that must wait.
type Call struct {
	Name string
	Kind Kind
	// Context may be nil.
	Context context.Context
	// Near says that only PEs of this host can end the wait. It spins as if there were no other host.
	Near bool
	// HasAttended says that the caller has just called the Poller's Attend.
	HasAttended bool
	// Errands, if set, interrupt the wait whenever they are due.
	Errands Errands
	Bell
	isBehind bool // see Waiter.Behind
	state
}

// Errands run the program's own code while it waits: the handlers of package dist.
type Errands interface {
	// Begin and End enclose each wait, and the calls of Due and Run.
	Begin(call string)
	End()
	// Due reports whether Run has anything to do. Whatever makes that so rings the PE's doorbell.
	Due() bool
	Run()
}

func (w *Call) hasErrands() bool { return w.Errands != nil && w.Errands.Due() }

func (w *Call) done() <-chan struct{} {
	if w.Context == nil {
		return nil
	}
	return w.Context.Done()
}

// A state is how far a call has come in its wait.
type state struct {
	pe               *Waiter
	turns            int // of spinning left
	polls            int // since the last traffic
	allPolls         int
	hasCore, polling bool // hasCore is false if the peer may need this very one
	switched         bool // in the last yield

	began     time.Duration // zero until the spinning is over
	roused    time.Duration // when the yielding started
	woke      time.Duration // from the last sleep
	moved     time.Duration // when a Mover last kept it from sleeping
	nextCheck time.Duration // zero until the first sleep
	nextShow  time.Duration
	hang.Blocked
}

// Until blocks until ready reports true, after which it does not call that again. It fails only with the context's error,
// and does not return if the job has ended.
//
// Describe says what is missing, for a hang report. Hopeless, which may be nil, is told now and then how long the wait has lasted.
// If it gives a reason why the wait cannot end, the job ends.
func (pe *Waiter) Until(w *Call, ready func() bool, describe func() (string, job.Meeting), hopeless func(lasted time.Duration) string) error {
	if w.isBehind = pe.isBehind(); w.isBehind {
		w.Errands, w.Anonymous = nil, true // the program's own calls see to its messages
		pe.waitsBehind.Add(1)
		defer pe.waitsBehind.Add(-1)
	}
	if w.Errands != nil {
		w.Errands.Begin(w.Name)
		defer w.Errands.End()
	}
	w.begin(pe)
	defer w.end() // ready may panic
	for isReady := false; !isReady && !ready(); {
		switch {
		case w.hasErrands():
			w.end()
			w.state = state{}
			w.Errands.Run()
			w.begin(pe)
		case w.Signal == nil && w.spin():
		case w.Context != nil && w.Context.Err() != nil:
			return w.Context.Err()
		default:
			w.check(describe, hopeless)
			w.sleep(func() bool {
				isReady = ready()
				return isReady || w.hasErrands()
			})
		}
	}
	return nil
}

func (w *Call) begin(pe *Waiter) {
	w.pe = pe
	if skips := w.pe.info.SpinsToSkip.Load(); skips > 0 {
		atom.StoreRelease32(&w.pe.info.SpinsToSkip, skips-1)
	} else {
		w.turns, w.hasCore = w.pe.spinTurns, w.pe.spinTurns > 0
	}
	if w.pe.poller != nil && (!w.Near || w.Errands != nil) {
		w.turns = 0 // the transport is not served during those
	}
}

func (w *Call) end() {
	if w.polling {
		w.polling = false
		how := Returns
		if w.allPolls <= briefPolls && w.began == 0 {
			how = ReturnsSoon
		}
		if handedBack := w.pe.poller.Leave(how); handedBack && w.pe.spinTurns > 0 && !w.isBehind {
			w.pe.yieldToTransport()
		}
	}
	if w.began == 0 {
		return
	}
	if w.Kind != Transfer {
		w.pe.reporter.NoteProgress()
	}
	if w.nextCheck != 0 {
		w.pe.reporter.EndSleeping(&w.Blocked)
	} else if w.pe.spinTurns > 0 {
		w.pe.noteYield(w.switched)
	}
}
