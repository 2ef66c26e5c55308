package shmem

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/observe/trace"
)

// A SignalOp says how a put updates its signal.
type SignalOp int

// The ways to update a signal.
const (
	SignalSet SignalOp = iota // store the value
	SignalAdd                 // add the value
)

// PutSignal is [Remote.Put], followed by an atomic update of element j of
// signals on the same PE. Whoever sees that update also sees src. Signals are
// plain atomic words: [WaitUntil], [Load], [Store] and [Add] work on them.
//
// OpenSHMEM: shmem_put_signal.
func (r Remote[T]) PutSignal(i int, src []T, signals *Array[uint64], j int, op SignalOp, value uint64) {
	signal := r.signal("PutSignal", i, len(src), signals, j, op)
	if tracer := r.tracer(); tracer != nil {
		defer tracer.Begin(trace.Put, "PutSignal", int(r.route.rank), len(mem.Bytes(src))).End()
	}
	if r.block.PE.Chaos() != nil {
		r.signalInChaos(i*mem.SizeOf[T](), mem.Borrow(mem.Bytes(src)), core.Blocking, signal.span, j, op, value)
		return
	}
	r.Put(i, src)
	raise(signal, j, op, value)
}

// PutSignalNBI is [Remote.PutSignal] without the wait for src: that must stay
// unchanged until the next Quiet or Barrier.
//
// OpenSHMEM: shmem_put_signal_nbi.
func (r Remote[T]) PutSignalNBI(i int, src []T, signals *Array[uint64], j int, op SignalOp, value uint64) {
	signal := r.signal("PutSignalNBI", i, len(src), signals, j, op)
	if tracer := r.tracer(); tracer != nil {
		defer tracer.Begin(trace.Put, "PutSignalNBI", int(r.route.rank), len(mem.Bytes(src))).End()
	}
	if r.block.PE.Chaos() != nil {
		r.signalInChaos(i*mem.SizeOf[T](), mem.Bytes(src), core.NonBlocking, signal.span, j, op, value)
		return
	}
	r.PutNBI(i, src)
	raise(signal, j, op, value)
}

// signal checks a put and its signal before any data moves, and returns the signal's view on s's route.
func (s span) signal(call string, i, n int, signals *Array[uint64], j int, op SignalOp) Remote[uint64] {
	s.checkRange(call, i, n)
	signals.checkIndex(call, j)
	if op != SignalSet && op != SignalAdd {
		panic(s.block.PE.Faultf(call, "%d is not a signal operation", op))
	}
	signal := signals.On(int(s.route.rank))
	signal.route = s.route
	return signal
}

func raise(signal Remote[uint64], j int, op SignalOp, value uint64) {
	signal.block.PE.Fence(signal.route.context)
	if op == SignalSet {
		Store(signal, j, value)
	} else {
		Add(signal, j, value)
	}
}

// signalInChaos leaves out the fence, so that the signal can overtake earlier puts.
func (s span) signalInChaos(offset int, src []byte, c core.Completion, signal span, j int, op SignalOp, value uint64) {
	a := core.Atomic{Op: core.AtomicSwap, Width: 8, Operand: value}
	if op == SignalAdd {
		a.Op = core.AtomicAdd
	}
	s.block.PE.Chaos().PutSignal(s.target().Plus(offset), src, c, signal.target().Plus(j*int(a.Width)), a)
}
