package engine

import (
	"runtime"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime/callers"
)

// One goroutine at a time is the engine's user. A second one is misuse, unless either is only the porter.

// porter stands in Engine.user for whichever goroutine is in Carry.
const porter = 1

// enter starts a call of the program's, and reports whether leave must end it.
func (e *Engine) enter(call string) (isOutermost bool) {
	if e.user.Load() == callers.Running() || e.pe.InHandler() {
		return false
	}
	e.pe.RunPostponed()
	if e.isClosed {
		panic(e.pe.Faultf(call, "called after finalizing"))
	}
	e.occupy(call)
	e.call = call
	return true
}

func (e *Engine) occupy(call string) {
	for !e.user.CompareAndSwap(0, callers.Running()) {
		if e.user.Load() > porter {
			e.FailForGoroutines(call, "a dist call or a collective of the world")
		}
		e.pe.LeaveIfEnded()
		runtime.Gosched()
	}
}

// leave publishes the user's changes; pairs with the swaps in occupy and Carry.
func (e *Engine) leave() { atom.StoreRelease64(&e.user, 0) }

// FailForGoroutines ends the job because another goroutine is in something that takes only one.
// It does not panic, as messages may be lost already, and the program must not recover.
func (e *Engine) FailForGoroutines(call, what string) {
	remedy := "make such calls from one goroutine, or under one sync.Mutex"
	switch call {
	case SendCall:
		remedy += ", or send through Mailbox.Parallel"
	case AddCall:
		remedy += ", or add through Map.Parallel"
	}
	e.pe.End(e.pe.Faultf(call, "another goroutine of this PE is in %s; %s", what, remedy))
}

// These are the Calls of a mailbox's box, and of a map's.
const SendCall, AddCall = "dist.Send", "dist.Add"
