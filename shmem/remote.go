package shmem

import (
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/mem"
)

// A Remote is a view of one PE's copy of an [Array]; that PE may be the caller.
// It is a small value, to be copied freely.
//
// All operations on a Remote are one-sided. They panic if an index is out of
// range, or if the array has been freed or resized since [Array.On].
type Remote[T any] struct {
	_ [0]*T // keeps views of different types from converting
	span
}

// Len returns the number of elements.
func (r Remote[T]) Len() int { return r.n }

// Rank returns the PE whose memory this is, as numbered in the world.
func (r Remote[T]) Rank() int { return int(r.route.rank) }

// Slice returns the view of the elements from lo up to but not including hi.
func (r Remote[T]) Slice(lo, hi int) Remote[T] {
	r.checkRange("Slice", lo, hi-lo)
	return Remote[T]{span: r.plus(lo*mem.SizeOf[T](), hi-lo)}
}

// Direct returns the elements as a plain slice, if the PE shares memory with
// the caller. As with [Array.Local], its use cannot be checked.
//
// OpenSHMEM: shmem_ptr, shmem_team_ptr.
func (r Remote[T]) Direct() ([]T, bool) {
	r.checkLive("Direct")
	return r.elements(), true
}

// At returns element i.
//
// OpenSHMEM: shmem_g.
func (r Remote[T]) At(i int) T { return at(r.span, i, atIndirectly[T]) }

func atIndirectly[T any](s span, i int) (v T) {
	s.checkIndex("At", i)
	s.get(i*mem.SizeOf[T](), mem.BytesOf(&v))
	return v
}

// Set stores v as element i. The value may still be in transit on return;
// [PE.Quiet] or [PE.Barrier] completes it.
//
// OpenSHMEM: shmem_p.
func (r Remote[T]) Set(i int, v T) { set(r.span, i, v, setIndirectly[T]) }

func setIndirectly[T any](s span, i int, v T) {
	s.checkIndex("Set", i)
	s.put(i*mem.SizeOf[T](), mem.BytesOf(&v))
}

// Put copies src to the elements from index i on.
//
// On return src may be reused, but the data may still be in transit;
// [PE.Quiet] or [PE.Barrier] completes it.
//
// OpenSHMEM: shmem_put.
func (r Remote[T]) Put(i int, src []T) { r.putAs("Put", i, src) }

func (r Remote[T]) putAs(call string, i int, src []T) {
	if r.reachesRange(i, len(src)) {
		copy(r.elements()[i:], src)
		return
	}
	r.checkRange(call, i, len(src))
	r.put(i*mem.SizeOf[T](), mem.Bytes(src))
}

// Get fills dst with the elements from index i on.
//
// OpenSHMEM: shmem_get.
func (r Remote[T]) Get(i int, dst []T) {
	if r.reachesRange(i, len(dst)) {
		copy(dst, r.elements()[i:])
		return
	}
	r.checkRange("Get", i, len(dst))
	r.get(i*mem.SizeOf[T](), mem.Bytes(dst))
}

// PutNBI is [Remote.Put] without the wait for src: that must stay unchanged
// until the next Quiet or Barrier.
//
// OpenSHMEM: shmem_put_nbi.
func (r Remote[T]) PutNBI(i int, src []T) { r.putNBIAs("PutNBI", i, src) }

func (r Remote[T]) putNBIAs(call string, i int, src []T) {
	if r.reachesRange(i, len(src)) {
		copy(r.elements()[i:], src)
		return
	}
	r.checkRange(call, i, len(src))
	r.transport().Put(r.target().Plus(i*mem.SizeOf[T]()), mem.Bytes(src), core.NonBlocking)
}

// GetNBI is [Remote.Get] without the wait: dst is filled by the next Quiet or Barrier.
//
// OpenSHMEM: shmem_get_nbi.
func (r Remote[T]) GetNBI(i int, dst []T) {
	if r.reachesRange(i, len(dst)) {
		copy(dst, r.elements()[i:])
		return
	}
	r.checkRange("GetNBI", i, len(dst))
	r.transport().Get(r.target().Plus(i*mem.SizeOf[T]()), mem.Bytes(dst), core.NonBlocking)
}

func (s span) transport() core.Transport { return s.block.PE.Transport() }

// put and get block, and take a checked offset in bytes.

func (s span) put(offset int, src []byte) {
	s.transport().Put(s.target().Plus(offset), mem.Borrow(src), core.Blocking)
}

func (s span) get(offset int, dst []byte) {
	s.transport().Get(s.target().Plus(offset), mem.Borrow(dst), core.Blocking)
}
