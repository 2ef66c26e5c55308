package shmem

import (
	"sync/atomic"
	"unsafe"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/mem"
)

// Every Word has 4 or 8 bytes and its natural alignment. Each test of the size
// below is settled at compile time.

func (r Remote[T]) pointer(i int) *T {
	var v T
	return (*T)(unsafe.Add(r.base, uintptr(i)*unsafe.Sizeof(v)))
}

// rung wakes the target's waiters after an update, and passes its result on.
func rung[T Word](s span, old T) T {
	s.block.Records[s.route.rank].Ring()
	return old
}

func load[T Word](p *T) (v T) {
	if unsafe.Sizeof(v) == 4 {
		*(*uint32)(unsafe.Pointer(&v)) = atomic.LoadUint32((*uint32)(unsafe.Pointer(p)))
	} else {
		*(*uint64)(unsafe.Pointer(&v)) = atomic.LoadUint64((*uint64)(unsafe.Pointer(p)))
	}
	return v
}

func swap[T Word](p *T, v T) T {
	if unsafe.Sizeof(v) == 4 {
		*(*uint32)(unsafe.Pointer(&v)) = atomic.SwapUint32((*uint32)(unsafe.Pointer(p)), *(*uint32)(unsafe.Pointer(&v)))
	} else {
		*(*uint64)(unsafe.Pointer(&v)) = atomic.SwapUint64((*uint64)(unsafe.Pointer(p)), *(*uint64)(unsafe.Pointer(&v)))
	}
	return v
}

func trySwap[T Integer](p *T, expected, v T) bool {
	if unsafe.Sizeof(v) == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(p)), uint32(expected), uint32(v))
	}
	return atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(p)), uint64(expected), uint64(v))
}

func compareSwap[T Integer](p *T, expected, v T) T {
	for !trySwap(p, expected, v) {
		if old := load(p); old != expected {
			return old
		}
	}
	return expected
}

func add[T Integer](p *T, v T) (old T) {
	if unsafe.Sizeof(v) == 4 {
		return T(atomic.AddUint32((*uint32)(unsafe.Pointer(p)), uint32(v))) - v
	}
	return T(atomic.AddUint64((*uint64)(unsafe.Pointer(p)), uint64(v))) - v
}

// flip clears the bits of *p that are not in keep, and then inverts those in
// invert. That makes each of the bitwise operations.
func flip[T Integer](p *T, keep, invert T) (old T) {
	for {
		if old = load(p); trySwap(p, old, old&keep^invert) {
			return old
		}
	}
}

// fetch and update check an operation that cannot go directly, and send it.

func fetch[T Word](r Remote[T], call string, i int, op core.AtomicOp, v, expected T) (old T) {
	r.checkIndex(call, i)
	send(r, i, op, v, expected, mem.Borrow(mem.BytesOf(&old)), core.Blocking)
	return old
}

func update[T Word](r Remote[T], call string, i int, op core.AtomicOp, v T) {
	r.checkIndex(call, i)
	send(r, i, op, v, 0, nil, core.Blocking)
}

func send[T Word](r Remote[T], i int, op core.AtomicOp, v, expected T, old []byte, c core.Completion) {
	a := core.Atomic{Op: op, Width: uint8(unsafe.Sizeof(v))}
	*(*T)(unsafe.Pointer(&a.Operand)), *(*T)(unsafe.Pointer(&a.Expected)) = v, expected
	r.transport().Atomic(r.target().Plus(i*mem.SizeOf[T]()), a, old, c)
}
