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
	toOwn  int // like stride, this is the block's, one load nearer
	align  int32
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
func Alloc[T any](pe *PE, n int) (*Array[T], error) { return new(Array[T]).allocUsual(pe, n) }

// AllocAligned is [Alloc] for an array whose address is a multiple of align, a
// power of two. Every array is aligned to at least 64 bytes.
//
// OpenSHMEM: shmem_align.
func AllocAligned[T any](pe *PE, n, align int) (*Array[T], error) {
	return new(Array[T]).alloc(pe, "AllocAligned", n, align)
}

// allocUsual lets Alloc be inlined, so that the Array can lie on the program's stack.
//
//go:noinline
func (a *Array[T]) allocUsual(pe *PE, n int) (*Array[T], error) { return a.alloc(pe, "Alloc", n, 0) }

func (a *Array[T]) alloc(pe *PE, call string, n, align int) (*Array[T], error) {
	e := typeOf[T]()
	r := core.Request{Align: align, Zero: true, Element: &e.Element}
	r.SetSize(n, mem.SizeOf[T]())
	if e.refusal != nil {
		r.Refusal = e.refusal
	}
	block, err := pe.core().Alloc(call, &r)
	if err != nil {
		return nil, err
	}
	a.hold(block, n)
	a.align, a.whole = int32(align), true
	return a, nil
}

func (a *Array[T]) hold(b *core.Block, n int) {
	a.span, a.stride, a.toOwn = spanOf(b, n), b.Stride, b.Own
}

// Len returns the number of elements in each PE's copy.
func (a *Array[T]) Len() int { return a.n }

// Local returns this PE's copy as a plain slice. Its use cannot be checked: after
// [Array.Free] or [Array.Resize] it is stale, and may alias a later array.
func (a *Array[T]) Local() []T { return a.local("Local") }

func (a *Array[T]) local(call string) []T {
	a.checkLive(call)
	return Remote[T]{span: a.span.plus(a.toOwn, a.n)}.elements()
}

// Slice returns the elements from lo up to but not including hi as an array
// that shares a's memory. It is not collective.
func (a *Array[T]) Slice(lo, hi int) *Array[T] {
	a.checkRange("Slice", lo, hi-lo)
	return &Array[T]{span: a.plus(lo*mem.SizeOf[T](), hi-lo), stride: a.stride, toOwn: a.toOwn}
}

// Resize changes the length to n, keeping the elements that fit and the
// alignment. New elements are zero. Earlier slices and remote views of a become invalid.
//
// Resize is collective like [Alloc]. If it fails, the array is as it was.
//
// OpenSHMEM: shmem_realloc.
func (a *Array[T]) Resize(n int) error {
	a.checkWhole("Resize")
	r := core.Request{Align: int(a.align), Zero: true}
	r.SetSize(n, mem.SizeOf[T]())
	block, err := a.block.Resize("Resize", &r)
	if err == nil {
		a.hold(block, n)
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
	a.block.FreeInGo("Free", panicked)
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
