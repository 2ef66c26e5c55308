package core

import (
	"github.com/farside/farside/internal/core/outbox"
	"github.com/farside/farside/internal/host/heap"
)

// A Transport carries every one-sided operation that a binding does not do by
// itself. It is safe for concurrent use. Call is the name of the program's call.
//
// It may hold back puts, and atomics without a result, as far as Fence and Quiet allow. A slice may lie on the
// caller's stack unless the call is NonBlocking, so no method may let one escape: see package borrow.
type Transport interface {
	Capabilities() Capabilities

	Put(call string, to Target, src []byte, c Completion)
	// PutSignal applies s after this put, and in no order with earlier ones.
	PutSignal(call string, to Target, src []byte, c Completion, s Signal)
	PutStrided(call string, to Target, src []byte, s Strides)
	Get(call string, from Target, dst []byte, c Completion)
	GetStrided(call string, from Target, dst []byte, s Strides)
	// Atomic applies a, and stores the old value in result unless that is nil.
	Atomic(call string, at Target, a Atomic, result []byte, c Completion)

	Fence(call string, id ContextID)
	Quiet(call string, id ContextID)
	// QuietOn is Quiet for at least the operations on the given PEs.
	QuietOn(call string, id ContextID, ranks []int)
	// Lend says that the program may from now on load and store a near PE's memory by itself.
	Lend(rank int)
}

// Capabilities say which of a transport's work a binding may do by itself. The transport then never sees
// those operations, so one that watches or delays them has none, whatever it wraps.
type Capabilities struct {
	// NearDirect: load, store and atomically update the memory of the PEs on this host.
	NearDirect bool
	// AllDirect: those are all the PEs, so nothing is ever in transit, and the processor's full fence does for Quiet.
	AllDirect bool
	// KeepsOrder: operations on one PE arrive in their order, so the processor's store fence does for Fence.
	KeepsOrder bool
	// Outboxes, unless it is nil, takes the records of small operations for other hosts. It also tells a binding
	// that a Quiet has nothing to do, so a transport that holds operations back must not pass it on.
	Outboxes *outbox.Table
}

// within returns as much of c as holds for a transport that wraps one with the inner capabilities.
func (c Capabilities) within(inner Capabilities) Capabilities {
	can := Capabilities{NearDirect: c.NearDirect && inner.NearDirect, KeepsOrder: c.KeepsOrder && inner.KeepsOrder}
	if can.NearDirect && can.KeepsOrder { // bindings take these two for granted with either of the others
		can.AllDirect = c.AllDirect && inner.AllDirect
		if c.Outboxes != nil {
			can.Outboxes = inner.Outboxes
		}
	}
	return can
}

// Transport returns the outermost transport, which is the one that bindings call.
func (pe *PE) Transport() Transport { return pe.outermost }

// Unobserved returns the transport beneath those of tools.
func (pe *PE) Unobserved() Transport { return pe.transport }

// Wrap sends the program's operations through t, which wraps Transport. It comes just before Init.
// The quiet within a barrier or an unlock passes t by, so t must hold nothing back.
func (pe *PE) Wrap(t Transport) {
	pe.outermost, pe.beneath, pe.Can = t, pe.Can, t.Capabilities().within(pe.Can)
}

// Interpose is Wrap for the core's own operations too, so t may hold operations back. It comes before any Wrap.
func (pe *PE) Interpose(t Transport) {
	pe.transport = t
	pe.Wrap(t)
}

// use is Interpose for shared memory and the network, which bring capabilities of their own.
func (pe *PE) use(t Transport) {
	pe.outermost, pe.transport, pe.Can = t, t, t.Capabilities()
}

// A Target is an address in one PE's symmetric memory, reached on a context. Its
// range has been checked.
type Target struct {
	At      heap.Ref
	Rank    int
	Context ContextID
}

// Plus returns the target so many bytes further on.
func (t Target) Plus(bytes int) Target {
	t.At += heap.Ref(bytes)
	return t
}

// A Completion says when an operation is done with the caller's buffer.
type Completion bool

const (
	// Blocking is on return. Only the calling goroutine may touch the buffer.
	Blocking Completion = false
	// NonBlocking is at the next Quiet. The buffer is on no stack.
	NonBlocking Completion = true
)

// A Signal is the update that follows a put, on the same PE and context.
type Signal struct {
	At     heap.Ref
	Update Atomic
}

// Beside returns the signal's target, given the put's.
func (s Signal) Beside(put Target) Target { return Target{s.At, put.Rank, put.Context} }
