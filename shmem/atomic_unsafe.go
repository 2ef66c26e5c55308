package shmem

import (
	"unsafe"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/core/outbox"
)

// pointer returns the address of an element that the view reaches. A scalar there is aligned.
func (r Remote[T]) pointer(i int) *T {
	var v T
	return (*T)(unsafe.Add(r.base, uintptr(i)*unsafe.Sizeof(v)))
}

// rung wakes the target's waiters after an update, and passes its result on.
func rung[T Scalar](s span, old T) T {
	return atom.Inline(func() T {
		s.ring()
		return old
	})
}

func (s span) ring() { s.block.PEInfos[s.route.rank].Ring() }

func load[T Word](p *T) T { return atom.Load(p) }

// fetch and update check an operation that cannot go directly, and send it.

func fetch[T Numeric](r Remote[T], call string, i int, op core.AtomicOp, v, expected T) (old T) {
	if size := unsafe.Sizeof(v); r.counts(i, 1, size) {
		e := r.count(event.Atomic, call, size)
		old = apply(r, i, op, v, expected)
		event.Counted(e)
		return old
	}
	r.checkIndex(call, i)
	send(r, call, i, op, v, expected, borrow.Hide(mem.BytesOf(&old)), core.Blocking)
	return old
}

func update[T Numeric](r Remote[T], call string, i int, op core.AtomicOp, v T) {
	switch size := unsafe.Sizeof(v); {
	case post(r, i, op, v, 0, nil):
		r.posted(event.Atomic, call, size)
	case r.counts(i, 1, size):
		e := r.count(event.Atomic, call, size)
		apply(r, i, op, v, 0)
		event.Counted(e)
	default:
		r.checkIndex(call, i)
		send(r, call, i, op, v, 0, nil, core.Blocking)
	}
}

// apply does an operation on a near element.
func apply[T Scalar](r Remote[T], i int, op core.AtomicOp, v, expected T) T {
	old := atomicOf(op, v, expected).Apply(mem.BytesOf(r.pointer(i)))
	if op != core.AtomicLoad {
		r.ring()
	}
	return *(*T)(unsafe.Pointer(&old)) // both platforms put the low bytes first
}

func atomicOf[T Scalar](op core.AtomicOp, v, expected T) core.Atomic {
	a := core.Atomic{Op: op, Width: uint8(unsafe.Sizeof(v))}
	*(*T)(unsafe.Pointer(&a.Operand)), *(*T)(unsafe.Pointer(&a.Expected)) = v, expected
	return a
}

// post leaves an operation that does not block in an outbox, if it can.
func post[T Numeric](r Remote[T], i int, op core.AtomicOp, v, expected T, old []byte) bool {
	size := unsafe.Sizeof(v)
	return r.posts(i, 1) && r.block.Outboxes.Atomic(r.Rank(), r.refOf(i, size), r.block.Stride,
		outbox.AtomicCode(uint8(op), uint8(size), old != nil), atom.Bits(v), atom.Bits(expected), old)
}

func send[T Scalar](r Remote[T], call string, i int, op core.AtomicOp, v, expected T, old []byte, c core.Completion) {
	r.transport().Atomic(call, r.target(i*mem.SizeOf[T]()), atomicOf(op, v, expected), old, c)
}
