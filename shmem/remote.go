package shmem

import "github.com/farside/farside/internal/base/mem"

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
	if !r.block.PE.Near(r.Rank()) {
		return nil, false
	}
	if !r.block.Direct {
		r.transport().Lend(r.Rank())
	}
	return r.elements(), true
}

// Put copies src to the elements from index i on.
//
// On return src may be reused, but the data may still be in transit;
// [PE.Quiet] or [PE.Barrier] completes it.
//
// OpenSHMEM: shmem_put.
func (r Remote[T]) Put(i int, src []T) { put(r.span, i, src, putIndirectly) }

// Get fills dst with the elements from index i on.
//
// OpenSHMEM: shmem_get.
func (r Remote[T]) Get(i int, dst []T) { get(r.span, i, dst, getIndirectly) }

// PutNBI is [Remote.Put] that may return before it has read src, which must stay
// unchanged until the next Quiet or Barrier.
//
// OpenSHMEM: shmem_put_nbi.
func (r Remote[T]) PutNBI(i int, src []T) { put(r.span, i, src, putLater) }

// GetNBI is [Remote.Get] without the wait: dst is filled by the next Quiet or Barrier.
//
// OpenSHMEM: shmem_get_nbi.
func (r Remote[T]) GetNBI(i int, dst []T) { get(r.span, i, dst, getLater) }
