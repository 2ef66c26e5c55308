package shmem

import (
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/cleanup"
)

// An Array is a symmetric array: every PE has a copy of the same length, which
// the other PEs can reach through [Array.On].
type Array[T any] struct {
	span   // on the first PE of this host
	stride int
	align  int
	whole  bool          // not a slice
	turn   atomic.Uint64 // where the next search for any element starts
}

// Alloc returns a symmetric array of n zeroed elements. Pages that are never
// touched cost no memory.
//
// Alloc is collective over the world, with equal sizes, and is a barrier. If T
// holds pointers, or one PE's arrays would outgrow the host's memory, every PE
// gets an error.
//
// OpenSHMEM: shmem_calloc, shmem_malloc, shmem_malloc_with_hints.
func Alloc[T any](pe *PE, n int) (*Array[T], error) { return alloc[T](pe, "Alloc", n, 0) }

// AllocAligned is [Alloc] for an array whose address is a multiple of align, a
// power of two. Every array is aligned to at least 64 bytes.
//
// OpenSHMEM: shmem_align.
func AllocAligned[T any](pe *PE, n, align int) (*Array[T], error) {
	return alloc[T](pe, "AllocAligned", n, align)
}

func alloc[T any](pe *PE, call string, n, align int) (*Array[T], error) {
	var r core.Request
	describe[T](&r, n, align)
	block, err := pe.core().Alloc(call, &r)
	if err != nil {
		return nil, err
	}
	return &Array[T]{span: spanOf(block, n), stride: block.Stride, align: align, whole: true}, nil
}

// describe fills in a request where it lies, as to copy one takes longer.
func describe[T any](r *core.Request, n, align int) {
	r.SetSize(n, mem.SizeOf[T]())
	e := typeOf[T]()
	r.Align, r.Zero, r.Element = align, true, &e.Element
	if e.refusal != nil {
		r.Refusal = e.refusal
	}
}

// Len returns the number of elements in each PE's copy.
func (a *Array[T]) Len() int { return a.n }

// Local returns this PE's copy as a plain slice. Its use cannot be checked: after
// [Array.Free] or [Array.Resize] it is stale, and may alias a later array.
func (a *Array[T]) Local() []T { return a.local("Local") }

func (a *Array[T]) local(call string) []T {
	a.checkLive(call)
	return Remote[T]{span: a.span.plus(a.block.Own, a.n)}.elements()
}

// Slice returns the elements from lo up to but not including hi as an array
// that shares a's memory. It is not collective.
func (a *Array[T]) Slice(lo, hi int) *Array[T] {
	a.checkRange("Slice", lo, hi-lo)
	return &Array[T]{span: a.plus(lo*mem.SizeOf[T](), hi-lo), stride: a.stride}
}

// Resize changes the length to n, keeping the elements that fit and the
// alignment. New elements are zero. Earlier slices and remote views of a become invalid.
//
// Resize is collective like [Alloc]. If it fails, the array is as it was.
//
// OpenSHMEM: shmem_realloc.
func (a *Array[T]) Resize(n int) error {
	a.checkWhole("Resize")
	var r core.Request
	describe[T](&r, n, a.align)
	block, err := a.block.Resize("Resize", &r)
	if err == nil {
		a.span, a.stride = spanOf(block, n), block.Stride
	}
	return err
}

// Free releases the array. Its slices and remote views become invalid.
//
// Free is collective over the world, and starts with a barrier. It may be
// deferred: a panic gets past it, and so does an error of this PE alone if the others
// are in another collective. A PE that recovers frees the array in its next
// collective or blocking call.
//
// OpenSHMEM: shmem_free.
func (a *Array[T]) Free() {
	panicked := recover()
	defer cleanup.KeepPanicking(panicked)
	a.checkWhole("Free")
	a.block.PE.World().CleanUp("Free", panicked, func() { a.block.Free("Free") })
}

func (a *Array[T]) checkWhole(call string) {
	if !a.whole {
		a.checkLive(call)
		panic(a.block.PE.Faultf(call, "called on a slice, not on the array that Alloc returned"))
	}
}

// On returns a view of the given PE's copy. It costs next to nothing, and
// panics if there is no such PE.
func (a *Array[T]) On(rank int) Remote[T] { return Remote[T]{span: a.on(rank, a.stride, onAny)} }

// OnTeam is [Array.On] for the PE that has the given rank in t.
func (a *Array[T]) OnTeam(t *Team, rank int) Remote[T] {
	return Remote[T]{span: a.onTeam(t, rank)}
}

// OnContext is [Array.OnTeam] with c's team, for a view whose operations go on c.
func (a *Array[T]) OnContext(c *Context, rank int) Remote[T] {
	return Remote[T]{span: a.onContext(c, rank)}
}
