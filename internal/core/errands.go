package core

import (
	"context"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// This file is what package dist's engine needs of the core.

// An Engine is package dist's part of a PE. It lasts until the PE finalizes.
type Engine interface {
	coll.Errands
	wait.Porter
	// Closing comes before the barrier of Finalize, and Close after it.
	Closing(call string)
	Close(call string)
}

// SetEngine comes at the same place among the world's collectives on every PE. Nil stops the errands.
func (pe *PE) SetEngine(e Engine) {
	pe.engine, pe.self.Errands = e, e
	pe.self.Waiter.SetPorter(e)
}

// Chaos returns nil unless the PE is under chaos.
func (pe *PE) Chaos() Chaos { return pe.chaos }

// Engine returns what SetEngine was given, or nil.
func (pe *PE) Engine() Engine { return pe.engine }

// Unobserved returns the transport beneath any observer.
func (pe *PE) Unobserved() Transport { return pe.transport }

// IsPeersMemory is as in heap.Heap.IsPeers.
func (pe *PE) IsPeersMemory(b []byte) bool { return pe.self.Heap.IsPeers(b) }

// Hurry sends the operations that a transport is holding back.
func (pe *PE) Hurry(call string, id ContextID) {
	if pe.chaos != nil {
		pe.transport.Quiet(call, id)
	} else if pe.network != nil {
		pe.network.Poll(false)
	}
}

// AwaitMessages blocks until ready, which whatever brings that about must follow by ringing this PE's doorbell.
func (pe *PE) AwaitMessages(call string, ready func() bool, describe func() string) {
	if ready() {
		return
	}
	defer pe.Observe(event.Wait, call).End()
	// Nothing cancels it.
	_ = pe.await(context.Background(), call, wait.Lock, nil, ready, nil, func() (string, job.Meeting) { return describe(), job.Meeting{} })
}

// RunErrandsIn has the collectives of one more team run the errands, until the result is called. All members do that.
func (pe *PE) RunErrandsIn(t *Team) (stop func()) {
	pe.self.ErrandGroup.Store(t.group.ID())
	return func() { pe.self.ErrandGroup.Store(coll.WorldID) }
}

// Ring wakes this PE's waits, after an atomic update of what they look at.
func (pe *PE) Ring() { pe.self.Job.PEInfo(pe.Rank()).Ring() }

// InHandler reports whether the caller is in RunHandler.
func (pe *PE) InHandler() bool { return pe.self.Handler.Load() == callers.Running() }

// RefuseInHandler panics if the caller is in RunHandler.
func (pe *PE) RefuseInHandler(call string) { pe.self.RefuseInHandler(call) }

// RunHandler calls f on the program's goroutine, even from a clean-up in the background. If f panics, the job ends.
func (pe *PE) RunHandler(f func()) {
	if slow := pe.cleanUps.current.Load(); slow != nil && slow.goroutine == callers.Running() {
		slow.delegate(pe, f)
		return
	}
	pe.self.Handler.Store(callers.Running())
	defer pe.self.Handler.Store(0)
	defer pe.EndOnPanic()
	f()
}

// RunTasks calls f, in which the calling goroutine may make no collective call.
func (pe *PE) RunTasks(f func()) {
	pe.self.Task.Store(callers.Running())
	defer pe.self.Task.Store(0)
	f()
}

// Settle is for a call that takes no other way into the core. See cleanUp.
func (pe *PE) Settle() {
	if pe.self.Unsettled.Load() {
		pe.settle()
	}
}

// CleanUp runs a collective that programs defer, as it does Free. It returns early only if the job is doomed.
func (pe *PE) CleanUp(call string, f func()) { pe.cleanUp(call, cleanerFunc(f)) }

type cleanerFunc func()

func (cleanerFunc) beginCleanUp(string) bool { return false }
func (f cleanerFunc) finishCleanUp(string)   { f() }
