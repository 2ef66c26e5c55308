// Package lock has the locks that all PEs share: a Ticket on one host, a Queue between hosts, and a Go program's Handle on either.
package lock

import (
	"context"
	"strconv"
	"sync"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/wait"
)

// Size is the number of symmetric bytes that a lock needs.
const Size = 8

// A protocol is how a PE takes a lock.
type protocol interface {
	// TryAcquire takes the lock if nobody holds or wants it, and reports whether it did.
	TryAcquire(call string) bool
	// Release completes the operations on the default context, and passes the lock on.
	Release(call string)
	// Describe says who holds the lock, for a hang report.
	Describe() string

	// A PE that waits calls enqueue and then awaitPosition. If that is cancelled, the PE keeps its position.
	enqueue(call string) position
	awaitPosition(ctx context.Context, call string, p position) error
	// passOn gives up a position if its turn has come, and reports whether it did.
	passOn(call string, p position) bool
}

// A position is a PE's in the queue of a lock.
type position struct {
	ticket uint16 // of a Ticket
	before int    // in a Queue, the PE before it or -1
}

const (
	notHeld     = "this PE does not hold the lock"
	heldAlready = "this PE holds the lock already"
	abandonedBy = "PE %d finalized while it held the lock"
)

func heldBy(rank int) string { return "for a lock that PE " + strconv.Itoa(rank) + " holds" }

// waitFor describes a wait for a lock.
func waitFor(ctx context.Context, call string) wait.Call {
	if ctx.Done() != nil {
		return wait.Call{Name: call, Kind: wait.Cancellable, Context: ctx}
	}
	return wait.Call{Name: call, Kind: wait.Lock}
}

// A register has what a PE must put in order when it finalizes.
type register struct {
	pe *core.PE

	sync.Mutex
	held       map[heap.Ref]Queue
	standIns   map[*standIn]struct{} // those at work
	hasHandles bool                  // which is the same on every PE
}

func registerOf(pe *core.PE) *register {
	return core.PartOf(pe, func() *register {
		return &register{pe: pe, held: map[heap.Ref]Queue{}, standIns: map[*standIn]struct{}{}}
	})
}

// Closing implements core.Part.
func (r *register) Closing(call string) {
	r.Lock()
	defer r.Unlock()
	for _, l := range r.held {
		l.abandon(call)
	}
}

// Close implements core.Part. Until the barrier, another PE may need a stand-in to pass a lock on. After this one, none touches any.
func (r *register) Close(call string) {
	if r.hasHandles {
		r.dismissStandIns(nil)
		r.pe.Unobserved().Quiet(call, core.AllContexts)
		r.pe.World().Group().Barrier(call, coll.Finalize)
	}
}
