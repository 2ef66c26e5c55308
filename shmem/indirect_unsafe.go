package shmem

import (
	"unsafe"

	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
)

// What the inlined paths pass up comes here: misuse, or a PE that
// only the transport reaches, as is every PE of a traced job.

func atIndirectly[T any](s span, i int) (v T) {
	s.checkIndex("At", i)
	s.transport().Get("At", s.target(i*mem.SizeOf[T]()), borrow.Hide(mem.BytesOf(&v)), core.Blocking)
	return v
}

func setIndirectly[T any](s span, i int, v T) {
	if s.posts(i, 1) && s.block.Outboxes.Put(int(s.route.rank), s.refOf(i, unsafe.Sizeof(v)), s.block.Stride, mem.BytesOf(&v)) {
		return
	}
	s.checkIndex("Set", i)
	s.transport().Put("Set", s.target(i*mem.SizeOf[T]()), borrow.Hide(mem.BytesOf(&v)), core.Blocking)
}

// A bulkPath moves n elements of the given size between index i and the
// caller's slice at p. Being untyped, it costs the inliner less to pass.
type bulkPath = func(s span, i, n int, size uintptr, p unsafe.Pointer)

func putIndirectly(s span, i, n int, size uintptr, p unsafe.Pointer) {
	if s.postPut(i, n, size, p) {
		return
	}
	s.checkRange("Put", i, n)
	s.transport().Put("Put", s.target(i*int(size)), borrow.Hide(unsafe.Slice((*byte)(p), n*int(size))), core.Blocking)
}

func getIndirectly(s span, i, n int, size uintptr, p unsafe.Pointer) {
	s.checkRange("Get", i, n)
	s.transport().Get("Get", s.target(i*int(size)), borrow.Hide(unsafe.Slice((*byte)(p), n*int(size))), core.Blocking)
}

func putLater(s span, i, n int, size uintptr, p unsafe.Pointer) {
	if s.postPut(i, n, size, p) {
		return
	}
	s.checkRange("PutNBI", i, n)
	s.transport().Put("PutNBI", s.target(i*int(size)), unsafe.Slice((*byte)(p), n*int(size)), core.NonBlocking)
}

func getLater(s span, i, n int, size uintptr, p unsafe.Pointer) {
	if s.posts(i, n) && s.block.Outboxes.Get(int(s.route.rank), s.refOf(i, size), s.block.Stride, unsafe.Slice((*byte)(p), n*int(size))) {
		return
	}
	s.checkRange("GetNBI", i, n)
	s.transport().Get("GetNBI", s.target(i*int(size)), unsafe.Slice((*byte)(p), n*int(size)), core.NonBlocking)
}

// posts reports whether an operation on n elements from i on is right, and may go to an outbox.
func (s span) posts(i, n int) bool {
	return uint(i) < uint(s.n) && n <= s.n-i && s.block.Outboxes != nil && s.block.InARow != 0
}

func (s span) refOf(i int, size uintptr) uint64 {
	return uint64(uintptr(s.base) + uintptr(i)*size + s.block.ToRef)
}

func (s span) postPut(i, n int, size uintptr, p unsafe.Pointer) bool {
	return s.posts(i, n) && s.block.Outboxes.Put(int(s.route.rank), s.refOf(i, size), s.block.Stride, unsafe.Slice((*byte)(p), n*int(size)))
}

func (s span) transport() core.Transport { return s.block.Transport() }
