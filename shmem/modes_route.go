package shmem

import (
	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
)

// A mode says what an access orders. Those from release on complete earlier operations.
type mode uint8

const (
	opaque mode = iota
	acquire
	release
	volatile
)

// reachesIn is reaches, unless the access must follow what a transport may still hold.
func (s span) reachesIn(m mode, i int) bool {
	return s.reaches(i) && (m < release || s.block.PE.Can.AllDirect)
}

// sendIn checks an access that cannot go directly, and sends it. It always waits
// for the old value, as only that keeps the accesses to one element in order.
func sendIn[T Scalar](m mode, r Remote[T], call string, i int, op core.AtomicOp, v, expected T) (old T) {
	r.checkIndex(call, i)
	defer r.block.PE.ObserveTransfer(event.Atomic, call, r.Rank(), mem.SizeOf[T]()).End()
	if m >= release {
		r.transport().Quiet(call, core.AllContexts)
	}
	send(r, call, i, op, v, expected, borrow.Hide(mem.BytesOf(&old)), core.Blocking)
	switch m {
	case acquire:
		atom.AcquireFence()
	case volatile:
		r.transport().Quiet(call, core.AllContexts)
	}
	return old
}

func fetchIn[T Scalar](m mode, r Remote[T], call string, i int) (zero T) {
	return sendIn(m, r, call, i, core.AtomicLoad, zero, zero)
}

func swapIn[T Scalar](m mode, r Remote[T], call string, i int, v T) T {
	if !r.reachesIn(m, i) {
		return sendIn(m, r, call, i, core.AtomicSwap, v, v)
	}
	return rung(r.span, atom.Swap(r.pointer(i), v))
}

func exchangeIn[T Scalar](m mode, r Remote[T], call string, i int, expected, v T) T {
	if !r.reachesIn(m, i) {
		return sendIn(m, r, call, i, core.AtomicCompareSwap, v, expected)
	}
	return rung(r.span, atom.CompareAndExchange(r.pointer(i), expected, v))
}

func setIn[T Scalar](m mode, r Remote[T], call string, i int, expected, v T) bool {
	if !r.reachesIn(m, i) {
		return atom.Bits(sendIn(m, r, call, i, core.AtomicCompareSwap, v, expected)) == atom.Bits(expected)
	}
	return rung(r.span, atom.CompareAndSet(r.pointer(i), expected, v))
}

func addIn[T Numeric](m mode, r Remote[T], call string, i int, v T) T {
	if !r.reachesIn(m, i) {
		return sendIn(m, r, call, i, addOp[T](), v, 0)
	}
	return rung(r.span, atom.Add(r.pointer(i), v))
}

func bitwiseIn[T Bitwise](m mode, r Remote[T], call string, i int, op core.AtomicOp, v T) T {
	switch {
	case !r.reachesIn(m, i):
		return sendIn(m, r, call, i, op, v, v)
	case op == core.AtomicAnd:
		return rung(r.span, atom.And(r.pointer(i), v))
	case op == core.AtomicOr:
		return rung(r.span, atom.Or(r.pointer(i), v))
	case op == core.AtomicXor:
		return rung(r.span, atom.Xor(r.pointer(i), v))
	}
	panic("an AtomicOp has no case")
}
