package shmem

import (
	"unsafe"

	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/observe/tally"
)

// What the inlined paths pass up comes here: misuse, or a PE that
// only the transport reaches, as is every PE of a traced job.
// A profiled one does its short calls here, and counts them.

func atIndirectly[T any](s span, i int) (v T) {
	if size := unsafe.Sizeof(v); s.counts(i, 1, size) {
		e := s.count(event.Get, "At", size)
		mem.Assign(&v, (*T)(s.element(i, size)))
		event.Counted(e)
		return v
	}
	s.checkIndex("At", i)
	s.transport().Get("At", s.target(i*mem.SizeOf[T]()), borrow.Hide(mem.BytesOf(&v)), core.Blocking)
	return v
}

func setIndirectly[T any](s span, i int, v T) {
	if s.posts(i, 1) && s.block.Outboxes.Put(int(s.route.rank), s.refOf(i, unsafe.Sizeof(v)), s.block.Stride, mem.BytesOf(&v)) {
		s.posted(event.Put, "Set", unsafe.Sizeof(v))
		return
	}
	if size := unsafe.Sizeof(v); s.counts(i, 1, size) {
		e := s.count(event.Put, "Set", size)
		mem.Assign((*T)(s.element(i, size)), &v)
		event.Counted(e)
		return
	}
	s.checkIndex("Set", i)
	s.transport().Put("Set", s.target(i*mem.SizeOf[T]()), borrow.Hide(mem.BytesOf(&v)), core.Blocking)
}

// A bulkPath moves n elements of the given size between index i and the
// caller's slice at p. Being untyped, it costs the inliner less to pass.
type bulkPath = func(s span, i, n int, size uintptr, p unsafe.Pointer)

func putIndirectly(s span, i, n int, size uintptr, p unsafe.Pointer) {
	if s.posts(i, n) && s.postPut(i, n, size, p) {
		s.posted(event.Put, "Put", uintptr(n)*size)
		return
	}
	if s.putsShort("Put", i, n, size, p) {
		return
	}
	s.checkRange("Put", i, n)
	s.transport().Put("Put", s.target(i*int(size)), borrow.Hide(unsafe.Slice((*byte)(p), n*int(size))), core.Blocking)
}

func getIndirectly(s span, i, n int, size uintptr, p unsafe.Pointer) {
	if s.getsShort("Get", i, n, size, p) {
		return
	}
	s.checkRange("Get", i, n)
	s.transport().Get("Get", s.target(i*int(size)), borrow.Hide(unsafe.Slice((*byte)(p), n*int(size))), core.Blocking)
}

func putLater(s span, i, n int, size uintptr, p unsafe.Pointer) {
	if s.posts(i, n) && s.postPut(i, n, size, p) {
		s.posted(event.Put, "PutNBI", uintptr(n)*size)
		return
	}
	if s.putsShort("PutNBI", i, n, size, p) {
		return
	}
	s.checkRange("PutNBI", i, n)
	s.transport().Put("PutNBI", s.target(i*int(size)), unsafe.Slice((*byte)(p), n*int(size)), core.NonBlocking)
}

func getLater(s span, i, n int, size uintptr, p unsafe.Pointer) {
	if s.posts(i, n) && s.block.Outboxes.Get(int(s.route.rank), s.refOf(i, size), s.block.Stride, unsafe.Slice((*byte)(p), n*int(size))) {
		s.posted(event.Get, "GetNBI", uintptr(n)*size)
		return
	}
	if s.getsShort("GetNBI", i, n, size, p) {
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
	return s.block.Outboxes.Put(int(s.route.rank), s.refOf(i, size), s.block.Stride, unsafe.Slice((*byte)(p), n*int(size)))
}

// counts reports whether an operation on n elements from i on is right, and may be done directly if it is counted.
func (s span) counts(i, n int, size uintptr) bool {
	return uint(i) < uint(s.n) && n <= s.n-i && s.block.Counted && uintptr(n)*size <= tally.ShortBytes
}

func (s span) count(c event.Category, call string, bytes uintptr) event.Ender {
	return s.block.Counter.Count(c, call, int(s.route.rank), int(bytes))
}

// posted follows an operation that an outbox has taken.
func (s span) posted(c event.Category, call string, bytes uintptr) {
	if s.block.Counter != nil {
		countPosted(s, c, call, bytes)
	}
}

//go:noinline
func countPosted(s span, c event.Category, call string, bytes uintptr) {
	event.Counted(s.count(c, call, bytes))
}

// putsShort and getsShort do a call that is counted, if it may be.

func (s span) putsShort(call string, i, n int, size uintptr, p unsafe.Pointer) bool {
	if !s.counts(i, n, size) {
		return false
	}
	e := s.count(event.Put, call, uintptr(n)*size)
	mem.Copy(unsafe.Slice((*byte)(s.element(i, size)), n*int(size)), unsafe.Slice((*byte)(p), n*int(size)))
	event.Counted(e)
	return true
}

func (s span) getsShort(call string, i, n int, size uintptr, p unsafe.Pointer) bool {
	if !s.counts(i, n, size) {
		return false
	}
	e := s.count(event.Get, call, uintptr(n)*size)
	mem.Copy(unsafe.Slice((*byte)(p), n*int(size)), unsafe.Slice((*byte)(s.element(i, size)), n*int(size)))
	event.Counted(e)
	return true
}

func (s span) transport() core.Transport { return s.block.Transport() }
