package heap_test

import (
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/heap"
)

// committed returns how many bytes of the first PE's part of an arena are in memory.
func committed(f sys.File, a *heap.Arena) (total int) {
	for lo, hi := range f.Touched(a.Part(0, 0, a.Stride), a.FileOffset()) {
		total += hi - lo
	}
	return total
}

func TestFreedPagesStayForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 6 << 20
		f := newFile(t)
		h := heap.New(heap.InFile(f, 1, heap.Others{}), 0, 1)
		var a *heap.Arena
		for range 5 {
			e := allocate(h, size, heap.Grain)
			own := h.Resolve(0, e.Ref(), size)
			if a != nil && committed(f, a) < size || !holdsOnly(own, 0) {
				t.Fatalf("want the same pages, cleared; %d bytes are committed", committed(f, a))
			}
			a = e.Arena
			fill(own, 1)
			h.Free(e)
			time.Sleep(1500 * time.Millisecond)
		}
		time.Sleep(3 * time.Second)
		if got := committed(f, a); got != 0 {
			t.Errorf("%d bytes are still committed", got)
		}
	})
}

func TestPagesGoBackAroundLiveBlocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			f := newFile(t)
			h := heap.New(heap.InFile(f, 1, heap.Others{}), 0, 1)
			defer time.Sleep(time.Second) // for the timer to end
			defer h.Trim()
			var extents [6]*heap.Extent
			var sizes [6]int
			for range 30 {
				i, size := rapid.IntRange(0, len(extents)-1).Draw(t, "slot"), rapid.IntRange(1, 12).Draw(t, "size")*100_003
				switch {
				case extents[i] == nil:
					spot, found := h.Find(size, heap.Grain)
					if found {
						h.Forgo(spot)
					}
					extents[i] = allocate(h, size, heap.Grain)
				case rapid.Bool().Draw(t, "free"):
					h.Free(extents[i])
					extents[i], size = nil, 0
				default:
					extents[i] = resize(h, extents[i], min(size, sizes[i]), size, heap.Grain)
				}
				sizes[i] = size
				if size > 0 {
					fill(h.Resolve(0, extents[i].Ref(), size), byte(i+1))
				}
				time.Sleep(time.Duration(rapid.IntRange(0, 3).Draw(t, "seconds")) * time.Second)
				for i, e := range extents {
					if e != nil && !holdsOnly(h.Resolve(0, e.Ref(), sizes[i]), byte(i+1)) {
						t.Fatalf("block %d lost data", i)
					}
				}
			}
		})
	})
}

// A peer that leaves the allocation's barrier first may put before this PE takes the spot.
func TestAFoundSpotIsNotDiscarded(t *testing.T) {
	const size = 2 << 20
	f := newFile(t)
	h := heap.New(heap.InFile(f, 1, heap.Others{}), 0, 1)
	e := allocate(h, size, heap.Grain)
	a, own := e.Arena, h.Resolve(0, e.Ref(), size)
	h.Free(e)
	spot, _ := h.Find(size, heap.Grain)
	fill(own, 7)
	h.Trim()
	if !holdsOnly(own, 7) {
		t.Error("the put was lost")
	}
	h.Forgo(spot)
	h.Trim()
	if committed(f, a) != 0 {
		t.Errorf("%d bytes of a spot that was not taken are still committed", committed(f, a))
	}
}

func TestSparseBlocksInheritFewPages(t *testing.T) {
	const size, blocks = 4 << 20, 12
	// So many PEs that each may inherit three blocks or so.
	f, ranks := newFile(t), int(sys.Limit()/16/(3*size))+1
	h := heap.New(heap.InFile(f, 1, heap.Others{}), 0, ranks)
	defer h.Trim()
	var kept *heap.Extent
	for range blocks {
		scratch := allocate(h, size, heap.Grain)
		fill(h.Resolve(0, scratch.Ref(), size), 1)
		h.Free(scratch)
		kept = allocate(h, size, heap.Grain)
	}
	if got := committed(f, kept.Arena); got > 3*size {
		t.Errorf("%d blocks that were never touched hold %d bytes", blocks, got)
	}
}

func TestShrunkBlocksKeepLittle(t *testing.T) {
	const size, blocks = 3 << 20, 12
	f := newFile(t)
	h := heap.New(heap.InFile(f, 1, heap.Others{}), 0, 1)
	h.SetAmple(true)
	var extents []*heap.Extent
	for range blocks {
		extents = append(extents, allocate(h, size, heap.Grain))
		fill(h.Resolve(0, extents[len(extents)-1].Ref(), size), 1)
	}
	for _, e := range extents {
		resizeInPlace(h, e, 1, 1)
	}
	h.Trim()
	if got := committed(f, extents[0].Arena); got < 2*size || got > 3*size {
		t.Errorf("%d bytes are committed, want the room of two blocks", got)
	}
}

func TestAForgoneSpotIsClaimedAgain(t *testing.T) {
	const size = 1 << 20
	h := heap.New(heap.InFile(newFile(t), 1, heap.Others{}), 0, 1)
	allocate(h, 1, heap.Grain)
	spot, _ := h.Find(size, heap.Grain)
	h.Forgo(spot)
	own := h.Resolve(0, allocate(h, size, heap.Grain).Ref(), size)
	fill(own, 7)
	h.Trim()
	if !holdsOnly(own, 7) {
		t.Error("a live block's pages were discarded")
	}
}
