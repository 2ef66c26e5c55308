package shmem

import (
	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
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
	if signal, done := r.signalDirectly("PutSignal", i, src, signals, j, op, value); !done {
		r.transport().PutSignal("PutSignal", r.target(i*mem.SizeOf[T]()), borrow.Hide(mem.Bytes(src)), core.Blocking, signal)
	}
}

// PutSignalNBI is [Remote.PutSignal] that may return before it has read src, which
// must stay unchanged until the next Quiet or Barrier.
//
// OpenSHMEM: shmem_put_signal_nbi.
func (r Remote[T]) PutSignalNBI(i int, src []T, signals *Array[uint64], j int, op SignalOp, value uint64) {
	if signal, done := r.signalDirectly("PutSignalNBI", i, src, signals, j, op, value); !done {
		r.transport().PutSignal("PutSignalNBI", r.target(i*mem.SizeOf[T]()), mem.Bytes(src), core.NonBlocking, signal)
	}
}

// signalDirectly checks a put and its signal, and does them if it can. Otherwise it returns the signal for the transport.
func (r Remote[T]) signalDirectly(call string, i int, src []T, signals *Array[uint64], j int, op SignalOp, value uint64) (_ core.Signal, done bool) {
	r.checkRange(call, i, len(src))
	signals.checkIndex(call, j)
	update := core.Atomic{Op: core.AtomicSwap, Width: 8, Operand: value}
	if op == SignalAdd {
		update.Op = core.AtomicAdd
	} else if op != SignalSet {
		panic(r.block.PE.Faultf(call, "%d is not a signal operation", op))
	}
	signal := signals.On(r.Rank())
	if !r.block.Direct || !signal.updatesAt(j) {
		return core.Signal{At: signal.target(j * int(update.Width)).At, Update: update}, false
	}
	r.Put(i, src)
	atom.StoreFence()
	rung(signal.span, update.Apply(mem.BytesOf(signal.pointer(j))))
	return core.Signal{}, true
}
