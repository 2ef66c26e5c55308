package shmem

import (
	"unsafe"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/observe/trace"
)

// What the inlined paths pass up comes here: misuse, a large copy, or a PE that
// only the transport reaches, as is every PE of a traced job.

func atIndirectly[T any](s span, i int) (v T) {
	s.checkIndex("At", i)
	if tracer := s.tracer(); tracer != nil {
		defer tracer.Begin(trace.Get, "At", int(s.route.rank), mem.SizeOf[T]()).End()
	}
	s.get(i*mem.SizeOf[T](), mem.BytesOf(&v))
	return v
}

func setIndirectly[T any](s span, i int, v T) {
	s.checkIndex("Set", i)
	if tracer := s.tracer(); tracer != nil {
		defer tracer.Begin(trace.Put, "Set", int(s.route.rank), mem.SizeOf[T]()).End()
	}
	s.put(i*mem.SizeOf[T](), mem.BytesOf(&v))
}

// A bulkPath moves n elements of the given size between index i and the
// caller's slice at p. Being untyped, it costs the inliner less to pass.
type bulkPath = func(s span, i, n int, size uintptr, p unsafe.Pointer)

func putIndirectly(s span, i, n int, size uintptr, p unsafe.Pointer) {
	s.checkRange("Put", i, n)
	if tracer := s.tracer(); tracer != nil {
		defer tracer.Begin(trace.Put, "Put", int(s.route.rank), n*int(size)).End()
	}
	s.put(i*int(size), unsafe.Slice((*byte)(p), n*int(size)))
}

func getIndirectly(s span, i, n int, size uintptr, p unsafe.Pointer) {
	s.checkRange("Get", i, n)
	if tracer := s.tracer(); tracer != nil {
		defer tracer.Begin(trace.Get, "Get", int(s.route.rank), n*int(size)).End()
	}
	s.get(i*int(size), unsafe.Slice((*byte)(p), n*int(size)))
}

func putLater(s span, i, n int, size uintptr, p unsafe.Pointer) {
	s.checkRange("PutNBI", i, n)
	if tracer := s.tracer(); tracer != nil {
		defer tracer.Begin(trace.Put, "PutNBI", int(s.route.rank), n*int(size)).End()
	}
	s.transport().Put(s.target().Plus(i*int(size)), unsafe.Slice((*byte)(p), n*int(size)), core.NonBlocking)
}

func getLater(s span, i, n int, size uintptr, p unsafe.Pointer) {
	s.checkRange("GetNBI", i, n)
	if tracer := s.tracer(); tracer != nil {
		defer tracer.Begin(trace.Get, "GetNBI", int(s.route.rank), n*int(size)).End()
	}
	s.transport().Get(s.target().Plus(i*int(size)), unsafe.Slice((*byte)(p), n*int(size)), core.NonBlocking)
}

func (s span) tracer() *trace.Tracer { return s.block.PE.Tracer() }

func (s span) transport() core.Transport { return s.block.PE.Transport() }

// put and get block, and take a checked offset in bytes.

func (s span) put(offset int, src []byte) {
	s.transport().Put(s.target().Plus(offset), mem.Borrow(src), core.Blocking)
}

func (s span) get(offset int, dst []byte) {
	s.transport().Get(s.target().Plus(offset), mem.Borrow(dst), core.Blocking)
}
