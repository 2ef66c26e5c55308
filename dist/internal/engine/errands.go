package engine

import (
	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime/callers"
)

// This file is what the engine does while the program is blocked in a call of another package. A collective
// of the world runs the errands, which handle messages. Any other call has only the porter, which does not.

// Begin implements distcore.Engine.
func (e *Engine) Begin(call string) {
	if !e.isTallying() {
		e.occupy(call)
	}
}

// isTallying reports whether the collective is a step of Wait, which stays in the engine throughout.
func (e *Engine) isTallying() bool { return e.user.Load() == callers.Running() && e.isInWait }

// Due implements distcore.Engine.
func (e *Engine) Due() bool { return e.isGathering() || e.canMove() }

// Run implements distcore.Engine.
func (e *Engine) Run() {
	if e.receive() {
		e.pumpAll(false)
	} else {
		e.flush()
	}
}

// End implements distcore.Engine.
func (e *Engine) End() {
	if !e.isInWait {
		defer e.leave()
	}
	e.setBrake(false) // the program may not be back for long
}

// Left implements distcore.Engine.
func (e *Engine) Left() { atom.StoreRelease64(&e.stamp, e.stamp.Load()+1) }

// Postponed implements distcore.Engine. With every lane empty, the next message must enter the engine, which first runs what was postponed.
func (e *Engine) Postponed(call string) {
	if e.user.Load() == 0 { // or else the panic is in a handler, or another goroutine's
		e.occupy(call)
		defer e.leave()
		e.flush()
	}
}

// Carry implements distcore.Engine. It empties the rings, so that no sender waits for a PE that may be waiting for it in turn.
func (e *Engine) Carry() (moved bool) {
	if e.user.Load() != 0 || !e.user.CompareAndSwap(0, porter) {
		return false
	}
	defer e.leave()
	if e.isClosed {
		return false
	}
	moved = e.drainAll(keeping)
	return e.pumpQueued(true) || moved
}
