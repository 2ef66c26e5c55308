package heap_test

import (
	"bytes"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) {
	testjob.SetFlags("rapid.seed=1", "rapid.checks=40", "rapid.nofailfile=true")
	os.Exit(m.Run())
}

// A cleaner is a test, of either kind.
type cleaner interface{ Cleanup(func()) }

func newFile(t cleaner) sys.File {
	f := must.Get(sys.CreateFile("test-heap"))
	t.Cleanup(func() {
		// Arenas stay mapped, and would keep the pages.
		_ = f.Discard(0, 1<<40)
		_ = f.Close()
	})
	return f
}

func eachBacking(t *testing.T, test func(*testing.T, func(cleaner) heap.Backing)) {
	t.Run("file", func(t *testing.T) {
		test(t, func(t cleaner) heap.Backing { return heap.InFile(newFile(t), 1, heap.Others{}) })
	})
	t.Run("process", func(t *testing.T) { test(t, func(cleaner) heap.Backing { return heap.InProcess() }) })
}

// allocate returns a zeroed extent.
func allocate(h *heap.Heap, size, align int) *heap.Extent {
	spot, found := h.Find(size, align)
	if !found {
		spot = h.Adopt(must.Get(h.Map(h.Strides(size, align))), size, align)
	}
	h.Zero(spot, size)
	return h.Take(spot)
}

func resizeInPlace(h *heap.Heap, e *heap.Extent, kept, size int) bool {
	spot, found := h.FindInPlace(e, kept, size, true)
	if found {
		h.ResizeInPlace(e, spot)
	}
	return found
}

func resize(h *heap.Heap, e *heap.Extent, kept, size, align int) *heap.Extent {
	if resizeInPlace(h, e, kept, size) {
		return e
	}
	spot, found := h.FindToMove(size, align)
	if !found {
		spot = h.Adopt(must.Get(h.Map(h.Strides(size, align))), size, align)
	}
	return h.Move(e, spot, true)
}

func holdsOnly(b []byte, v byte) bool { return bytes.Count(b, []byte{v}) == len(b) }

func fill(b []byte, v byte) { copy(b, bytes.Repeat([]byte{v}, len(b))) }

// A block is one allocation on both PEs, filled with its mark plus the rank.
type block struct {
	extents     [2]*heap.Extent
	size, align int
	mark        byte
}

func TestTwoHeapsStayInStepWithAModel(t *testing.T) {
	sizes := rapid.OneOf(rapid.IntRange(0, 200), rapid.IntRange(0, 20<<10), rapid.IntRange(250<<10, 300<<10))
	eachBacking(t, func(t *testing.T, newBacking func(cleaner) heap.Backing) {
		rapid.Check(t, func(t *rapid.T) {
			backing := newBacking(t)
			heaps := [2]*heap.Heap{heap.New(backing, 0, 2), heap.New(backing, 1, 2)}
			defer heaps[0].Trim() // no timer may outlive the file
			defer heaps[1].Trim()
			isAmple := rapid.Bool().Draw(t, "ample")
			heaps[0].SetAmple(isAmple)
			heaps[1].SetAmple(isAmple)
			var blocks [8]*block
			for step := range 60 {
				slot := rapid.IntRange(0, len(blocks)-1).Draw(t, "slot")
				b, size := blocks[slot], sizes.Draw(t, "size")
				if b == nil {
					b = &block{align: heap.Grain << rapid.SampledFrom([]int{0, 0, 1, 6, 12}).Draw(t, "align")}
				} else if rapid.Bool().Draw(t, "free") {
					heaps[0].Free(b.extents[0])
					heaps[1].Free(b.extents[1])
					blocks[slot] = nil
					continue
				}
				kept := min(b.size, size)
				for rank, h := range heaps {
					if b.extents[rank] == nil {
						b.extents[rank] = allocate(h, size, b.align)
					} else {
						b.extents[rank] = resize(h, b.extents[rank], kept, size, b.align)
					}
					own := h.Resolve(rank, b.extents[rank].Ref(), size)
					if !holdsOnly(own[:kept], b.mark+byte(rank)) || !holdsOnly(own[kept:], 0) {
						t.Fatalf("PE %d: the block is not %d old bytes and then zeros", rank, kept)
					}
					if at, ok := h.Locate(own); size > 0 && (!ok || at != b.extents[0].Ref() || mem.Address(own)%uintptr(b.align) != 0) {
						t.Fatalf("PE %d: the block at %p is located at %#x, %v; want %#x, aligned to %d", rank, own, at, ok, b.extents[0].Ref(), b.align)
					}
					fill(own, byte(2*step+1+rank))
				}
				b.size, b.mark, blocks[slot] = size, byte(2*step+1), b
				checkBlocks(t, heaps, blocks[:])
			}
		})
	})
}

// checkBlocks reads each PE's blocks through the other's heap.
func checkBlocks(t *rapid.T, heaps [2]*heap.Heap, blocks []*block) {
	for rank, h := range heaps {
		live := 0
		for slot, b := range blocks {
			if b == nil {
				continue
			}
			live += (max(b.size, 1) + heap.Grain - 1) / heap.Grain * heap.Grain
			if !holdsOnly(heaps[1-rank].Resolve(rank, b.extents[rank].Ref(), b.size), b.mark+byte(rank)) {
				t.Fatalf("PE %d: the block in slot %d was overwritten", rank, slot)
			}
		}
		if h.Live() != live {
			t.Fatalf("PE %d: Live is %d, want %d", rank, h.Live(), live)
		}
	}
}

func TestFreedNeighboursJoin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := heap.New(heap.InProcess(), 0, 1)
		var extents []*heap.Extent
		for _, size := range rapid.SliceOfN(rapid.IntRange(0, 2000), 1, 40).Draw(t, "sizes") {
			extents = append(extents, allocate(h, size, heap.Grain<<(size%5)))
		}
		whole := extents[0].Arena.Stride
		for _, e := range rapid.Permutation(extents).Draw(t, "order") {
			h.Free(e)
		}
		if _, found := h.Find(whole, heap.Grain); !found {
			t.Fatalf("an empty arena has no room for its %d bytes", whole)
		}
	})
}

func TestLocateKnowsOnlyThisPEsPart(t *testing.T) {
	eachBacking(t, func(t *testing.T, newBacking func(cleaner) heap.Backing) {
		h := heap.New(newBacking(t), 1, 3)
		a := allocate(h, 1, heap.Grain).Arena
		for name, b := range map[string][]byte{
			"private memory":          make([]byte, 8),
			"the PE before":           a.Part(0, a.Stride-8, 8),
			"the PE after":            a.Part(2, 0, 8),
			"a range across two ends": a.Part(1, a.Stride-4, 8),
		} {
			if at, ok := h.Locate(b); ok {
				t.Errorf("%s is located at %#x", name, at)
			}
		}
	})
}

func TestAnAbandonedArenaLeavesHeapsInStep(t *testing.T) {
	eachBacking(t, func(t *testing.T, newBacking func(cleaner) heap.Backing) {
		backing := newBacking(t)
		first, second := heap.New(backing, 0, 2), heap.New(backing, 1, 2)
		first.Abandon(must.Get(first.Map(first.Strides(1<<20, heap.Grain))))
		at, theirs := allocate(first, 8, heap.Grain).Ref(), allocate(second, 8, heap.Grain).Ref()
		fill(first.Resolve(1, at, 8), 7)
		if got := second.Resolve(1, theirs, 8); !holdsOnly(got, 7) {
			t.Errorf("got %v, want sevens", got)
		}
	})
}

// The clock stands still, so no huge pages run ahead of the fill.
func TestOnlyTouchedPagesAreCommitted(t *testing.T) { synctest.Test(t, testOnlyTouchedPages) }

func testOnlyTouchedPages(t *testing.T) {
	defer time.Sleep(time.Second) // for the timers to end
	const size, hugePage = 64 << 20, 2 << 20
	f := newFile(t)
	h := heap.New(heap.InFile(f, 1, heap.Others{}), 0, 1)
	defer h.Trim()
	checkCommitted := func(when string, a *heap.Arena, most int) {
		if total := committed(f, a); total > most {
			t.Errorf("%s: %d bytes are committed, want at most %d", when, total, most)
		}
	}
	e := allocate(h, size, heap.Grain)
	allocate(h, 1, heap.Grain) // keeps e from growing in place
	h.Resolve(0, e.Ref(), size)[size/2] = 1
	e = resize(h, e, size, 4*size, heap.Grain)
	checkCommitted("after a move", e.Arena, hugePage)
	b := h.Resolve(0, e.Ref(), size)
	if b[size/2] != 1 {
		t.Error("the move lost a byte")
	}
	fill(b[:size/4], 1)
	a := e.Arena
	h.Free(e)
	allocate(h, 4*size, heap.Grain)
	checkCommitted("after zeroing", a, size/4+2*hugePage)
}

func TestANewHeapDoesNotInheritData(t *testing.T) {
	backing := heap.InFile(newFile(t), 1, heap.Others{})
	for range 2 {
		h := heap.New(backing, 0, 1)
		b := h.Resolve(0, allocate(h, 100, heap.Grain).Ref(), 100)
		if !holdsOnly(b, 0) {
			t.Errorf("got %v, want zeros", b)
		}
		fill(b, 1)
	}
}
