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
	r.checkIndex(call, i)
	send(r, call, i, op, v, expected, borrow.Hide(mem.BytesOf(&old)), core.Blocking)
	return old
}

func update[T Numeric](r Remote[T], call string, i int, op core.AtomicOp, v T) {
	if !post(r, call, i, op, v, 0, nil) {
		r.checkIndex(call, i)
		send(r, call, i, op, v, 0, nil, core.Blocking)
	}
}

// post leaves an operation that does not block in an outbox, if it can.
func post[T Numeric](r Remote[T], call string, i int, op core.AtomicOp, v, expected T, old []byte) bool {
	size := unsafe.Sizeof(v)
	isPosted := r.posts(i, 1) && r.block.Outboxes.Atomic(r.Rank(), r.refOf(i, size), r.block.Stride,
		outbox.AtomicCode(uint8(op), uint8(size), old != nil), atom.Bits(v), atom.Bits(expected), old)
	if isPosted {
		r.posted(event.Atomic, call, size)
	}
	return isPosted
}

func send[T Scalar](r Remote[T], call string, i int, op core.AtomicOp, v, expected T, old []byte, c core.Completion) {
	a := core.Atomic{Op: op, Width: uint8(unsafe.Sizeof(v))}
	*(*T)(unsafe.Pointer(&a.Operand)), *(*T)(unsafe.Pointer(&a.Expected)) = v, expected
	if size := unsafe.Sizeof(v); r.counts(i, 1, size) {
		e := r.count(event.Atomic, call, size)
		was := a.Apply(unsafe.Slice((*byte)(r.element(i, size)), size))
		if old != nil {
			*(*T)(unsafe.Pointer(&old[0])) = *(*T)(unsafe.Pointer(&was)) // both platforms put the low bytes first
		}
		if op != core.AtomicLoad {
			r.ring()
		}
		event.Counted(e)
		return
	}
	r.transport().Atomic(call, r.target(i*mem.SizeOf[T]()), a, old, c)
}
