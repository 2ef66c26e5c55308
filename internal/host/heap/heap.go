// Package heap manages symmetric memory as one PE sees it.
//
// The heap is a list of arenas that grows on demand, so nobody sets its size.
// An arena is one mapping that holds an equal part for each PE of the host,
// one after the other. Unless address space is limited, arenas are never unmapped: a
// stale slice may read nonsense, but it cannot come to point at anything else.
package heap

import (
	"iter"
	"slices"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
)

const (
	// arenaUnit is a whole number of pages on every kernel.
	arenaUnit = 64 << 10
	// From this size, zeroing and moving leave out the pages that were never touched.
	sparseFrom = 256 << 10
)

// An Arena is one mapping of symmetric memory.
type Arena struct {
	All    []byte // the parts of all PEs
	Stride int    // the size of one PE's part

	index int
	start int // in the backing, after the earlier arenas
	after int // what the heap had reserved once it had this arena
	align int // of every PE's part
	first *Extent
	used  int      // no block has reached past this offset, so the rest is still zero
	warm  []uint64 // a bit for each arenaUnit; see warm.go
}

// Index returns a's number, which a later arena may get once a is unmapped.
func (a *Arena) Index() int { return a.index }

// FileOffset returns where a starts in its backing.
func (a *Arena) FileOffset() int { return a.start }

// Part returns the n bytes at offset in one PE's part.
func (a *Arena) Part(rank, offset, n int) []byte { return a.All[rank*a.Stride+offset:][:n:n] }

// A Heap is one PE's view of symmetric memory. Locate and Resolve may be
// called at any time; calls of the other methods must not overlap.
type Heap struct {
	backing     Backing
	rank, ranks int
	home        sys.Home

	arenas atomic.Pointer[[]*Arena]
	allocator
	records  [][]Extent // all that there have been; see link
	cooling  cooling
	reserved int // bytes of the backing, for one PE, up to the end of the last arena
	mapped   int // of that, in arenas
	idle     idlePages
	huge     hugePages
	ahead    aheadPages
}

// New returns an empty heap for one of a host's PEs. Here ranks count only those.
func New(backing Backing, rank, ranks int) *Heap {
	h := &Heap{backing: backing, rank: rank, ranks: ranks, idle: idlePages{backing: backing, rank: rank, ranks: ranks}}
	h.ahead.heap, h.idle.ahead = h, &h.ahead
	h.arenas.Store(new([]*Arena))
	return h
}

// IsPlaceable reports whether the heap may have a home.
func (h *Heap) IsPlaceable() bool { return h.backing.isPlaceable() }

// SetHome says where this PE's parts of the arenas to come lie.
func (h *Heap) SetHome(home sys.Home) { h.home = home }

// Home returns where this PE's pages lie.
func (h *Heap) Home() *sys.Home { return &h.home }

// Live returns the number of bytes allocated on this PE.
func (h *Heap) Live() int { return h.live }

// Mapped returns the most that Live can be without a new arena.
func (h *Heap) Mapped() int { return h.mapped }

// SetAmple says whether every PE has addresses to spare. All PEs must say the same at the same point.
func (h *Heap) SetAmple(isAmple bool) { h.isAmple = isAmple }

// Find looks for room in the arenas so far. Align is a power of two. Take or Forgo must follow if there is some.
func (h *Heap) Find(size, align int) (Spot, bool) {
	s := h.find(size, align)
	return s, h.claim(s)
}

// FindToMove is Find for a block that has outgrown its place. Move or Forgo must follow if there is room.
func (h *Heap) FindToMove(size, align int) (Spot, bool) {
	s := h.findToMove(size, align)
	return s, h.claim(s)
}

// claim reports whether there is a spot, and keeps its pages: peers may put to it before this PE comes to take it.
func (h *Heap) claim(s Spot) bool {
	if s.within == nil {
		return false
	}
	if !h.claimWarm(s) {
		h.stockRecords()
		h.coolSpot(s)
		h.claimed = h.inherit(s.within.Arena, s.offset, s.offset+s.size)
	}
	return true
}

func (h *Heap) stockRecords() {
	if !h.hasRecords() {
		batch := make([]Extent, 32)
		h.records = append(h.records, batch)
		for i := range batch {
			h.dropRecord(&batch[i])
		}
	}
}

// Forgo undoes Find.
func (h *Heap) Forgo(s Spot) {
	a := s.within.Arena
	a.used = max(a.used, s.offset+s.size) // as no unit past that may be warm or idle
	h.markWarm(s.within, s.offset, s.offset+s.size)
	h.WatchWarmth()
}

// Reserved returns the size of one PE's parts of all arenas.
func (h *Heap) Reserved() int { return h.reserved }

// Room returns how much more the limit on file size lets this PE reserve. Other PEs may have less.
func (h *Heap) Room() int { return max(h.backing.capacity(h.ranks)-h.reserved, 0) }

// Strides returns the size that a PE's part usually has in a new arena for the
// given block, and the unit that the size must be a multiple of.
func (h *Heap) Strides(size, align int) (usual, unit int) {
	unit = max(align, arenaUnit)
	// Growing by a share of the whole keeps the arenas few.
	return roundUp(max(size+stagger, h.backing.leastPart(), h.mapped/4), max(unit, h.backing.hugePage())), unit
}

// Map maps an arena with parts of the given size, aligned to a unit from Strides.
// Either Adopt or Abandon must follow, once it is known whether every PE managed to.
func (h *Heap) Map(stride, unit int) (*Arena, error) {
	arenas := *h.arenas.Load()
	index := slices.IndexFunc(arenas, func(a *Arena) bool { return a == unmapped })
	if index < 0 {
		index = len(arenas)
	}
	a := &Arena{Stride: stride, index: index, after: h.reserved + stride, start: h.backing.start(h.reserved, stride, h.ranks), align: unit}
	a.warm = make([]uint64, (stride/arenaUnit+63)/64)
	var err error
	if a.All, err = h.backing.mapArena(a, stride*h.ranks); err != nil {
		return nil, err
	}
	// An earlier program that ran as this PE may have left data behind.
	h.backing.discard(a, h.rank*stride, stride)
	h.home.Place(a.Part(h.rank, 0, stride))
	h.setArena(index, a) // before any peer can refer to it
	return a, nil
}

// unmapped holds the place of an arena that is gone.
var unmapped = new(Arena)

func (h *Heap) setArena(index int, a *Arena) {
	arenas := *h.arenas.Load()
	h.arenas.Store(new(slices.Concat(arenas[:index], []*Arena{a}, arenas[min(index+1, len(arenas)):])))
}

// Abandon undoes Map.
func (h *Heap) Abandon(a *Arena) {
	h.huge.Lock()
	defer h.huge.Unlock()
	h.setArena(a.index, unmapped)
	h.backing.unmapArena(a)
}

// Adopt opens a mapped arena for allocation, and returns the spot at its start.
func (h *Heap) Adopt(a *Arena, size, align int) Spot {
	h.reserved, h.mapped = a.after, h.mapped+a.Stride
	h.mostInherited = int(sys.Limit() / inheritedShare / int64(h.ranks))
	h.stockRecords()
	a.first = h.newRecord()
	*a.first, h.claimed = Extent{Arena: a, Size: a.Stride}, 0
	h.stockRecords()
	h.list(a.first)
	h.idle.addArena(a)
	h.ahead.addArena(a)
	return spotIn(a.first, 0, size, align)
}

// UnmapEmpty gives up the addresses of the arenas that hold no block. All PEs must call it at the same point.
func (h *Heap) UnmapEmpty() {
	h.coolNow()
	h.reserved = 0
	for _, a := range *h.arenas.Load() {
		if a == unmapped || !a.first.free || a.first.Size < a.Stride {
			h.reserved = max(h.reserved, a.after)
			continue
		}
		h.unlist(a.first)
		h.dropRecord(a.first)
		h.idle.claim(a, 0, a.Stride)
		h.idle.discard(a, 0, a.Stride)
		h.mapped -= a.Stride
		h.Abandon(a)
	}
}

// Zero clears the first n bytes of this PE's memory at a spot.
func (h *Heap) Zero(s Spot, n int) { h.zero(s.within.Arena, s.offset, s.offset+n) }

func (h *Heap) zero(a *Arena, lo, hi int) {
	switch n := usedOf(a, lo, hi); {
	case n >= slabSize && h.ahead.giveUpGuess(a, lo, lo+n):
		h.idle.discard(a, lo, lo+n)
	case n >= sparseFrom && !h.idle.isFull(a, lo, lo+n):
		if h.backing.zero(a, h.rank*a.Stride+lo, h.rank*a.Stride+lo+n) == n {
			h.idle.noteFull(a, lo, lo+n)
		}
	case n > 0:
		clear(a.Part(h.rank, lo, n))
	}
}

// Take allocates a spot that Find or Adopt has just returned.
func (h *Heap) Take(s Spot) *Extent { return h.watch(h.take(s)) }

// watch follows each change that gives an extent more bytes.
func (h *Heap) watch(e *Extent) *Extent {
	if h.live >= hugeFrom {
		h.watchDensity()
	}
	if e.Size >= slabSize {
		h.ahead.own(e.Arena, e.Offset, e.Size)
	}
	return e
}

// FindInPlace is Find for e to have another size without a move. With zero, what lies past its first kept bytes
// becomes zero. ResizeInPlace or Forgo must follow if there is room.
func (h *Heap) FindInPlace(e *Extent, kept, size int, zero bool) (Spot, bool) {
	s := findInPlace(e, size)
	found := h.claim(s)
	if found && zero {
		h.zero(e.Arena, e.Offset+kept, e.Offset+size)
	}
	return s, found
}

// ResizeInPlace changes the size of e, with a spot from FindInPlace.
func (h *Heap) ResizeInPlace(e *Extent, s Spot) {
	h.resize(e, s)
	h.watch(e)
	if s.size > 0 {
		h.Prepare(e)
	}
	h.WatchWarmth()
}

// Move takes a spot from FindToMove or Adopt, copies this PE's bytes of an extent there, and frees that. With zero,
// the bytes after them become zero. Pages of a large extent that were never touched stay so.
func (h *Heap) Move(from *Extent, s Spot, zero bool) *Extent {
	a, n := s.within.Arena, from.Bytes
	dst, start := a.Part(h.rank, s.offset, n), h.rank*from.Arena.Stride+from.Offset
	isDense := !h.ahead.hasDoubts(from) && h.isDense(from)
	if !isDense {
		h.Zero(s, n)
	}
	if zero {
		h.zero(a, s.offset+n, s.offset+s.bytes)
	}
	h.ahead.own(a, s.offset, s.size)
	if isDense {
		h.ahead.prepare(a, s.offset, s.bytes)
		copy(dst, from.Arena.All[start:])
	} else {
		for lo, hi := range h.backing.touched(from.Arena, start, start+n) {
			copyUnlessZero(dst[lo-start:], from.Arena.All[lo:hi])
		}
	}
	to := h.watch(h.takeFor(from, s))
	h.Free(from)
	return to
}

// isDense reports whether e is small, or all its pages are committed.
func (h *Heap) isDense(e *Extent) bool {
	if e.Bytes < sparseFrom || h.idle.isFull(e.Arena, e.Offset, e.Offset+e.Bytes) {
		return true
	}
	start := h.rank*e.Arena.Stride + e.Offset
	for lo, hi := range h.backing.touched(e.Arena, start, start+e.Bytes) {
		if hi-lo < e.Bytes {
			break
		}
		h.idle.noteFull(e.Arena, e.Offset, e.Offset+e.Bytes)
		return true
	}
	return false
}

// Free releases an extent that no PE uses any more.
func (h *Heap) Free(e *Extent) {
	h.release(e)
	h.WatchWarmth()
}

// Taken returns the extents that are in use, in an order that is the same on all PEs.
func (h *Heap) Taken() (taken []*Extent) {
	for _, a := range *h.arenas.Load() {
		for e := a.first; e != nil; e = e.next {
			if !e.free {
				taken = append(taken, e)
			}
		}
	}
	return taken
}

// A Ref names a place in symmetric memory in a way that every PE understands.
type Ref uint64

// RefOffsetBits is how many low bits of a Ref are an offset. The rest is an arena's index.
const RefOffsetBits = 48

// Locate reports where b lies, if it is in this PE's own symmetric memory.
func (h *Heap) Locate(b []byte) (Ref, bool) {
	for _, a := range *h.arenas.Load() {
		offset := mem.Address(b) - mem.Address(a.All) - uintptr(h.rank*a.Stride)
		if offset < uintptr(a.Stride) && len(b) <= a.Stride-int(offset) {
			return Ref(a.index<<RefOffsetBits | int(offset)), true
		}
	}
	return 0, false
}

// IsPeers reports whether b starts in the symmetric memory of another PE of this host.
func (h *Heap) IsPeers(b []byte) bool {
	for _, a := range *h.arenas.Load() {
		if offset := mem.Address(b) - mem.Address(a.All); offset < uintptr(len(a.All)) {
			return int(offset)/a.Stride != h.rank
		}
	}
	return false
}

// Resolve returns the n bytes at a place in a PE's symmetric memory.
func (h *Heap) Resolve(rank int, at Ref, n int) []byte {
	return (*h.arenas.Load())[at>>RefOffsetBits].Part(rank, int(at&(1<<RefOffsetBits-1)), n)
}

// A Place names a byte of any PE of a host. It is a Ref whose offset counts from the start of the whole arena.
type Place uint64

// PlaceOf returns the Place of a Ref on the PE with the given rank, on any host.
func (h *Heap) PlaceOf(rank int, at Ref) Place {
	return Place(at) + Place(rank*(*h.arenas.Load())[at>>RefOffsetBits].Stride)
}

// A Part is one PE's part of an arena.
type Part struct {
	Start Place
	Rank  int
	Bytes []byte
}

// PartAt returns the Part that has a Place, which may be anything. It is empty if there is none on this host.
func (h *Heap) PartAt(at Place) Part {
	arenas, offset := *h.arenas.Load(), int(at&(1<<RefOffsetBits-1))
	if index := int(at >> RefOffsetBits); index < len(arenas) && offset < len(arenas[index].All) {
		a := arenas[index]
		return Part{at - Place(offset%a.Stride), offset / a.Stride, a.Part(offset/a.Stride, 0, a.Stride)}
	}
	return Part{}
}

// A Backing supplies the memory of arenas. Offsets count from the arena's start.
type Backing interface {
	// leastPart returns the least size of one PE's part of an arena, which is the same on all hosts.
	leastPart() int
	// start returns where an arena starts that follows so many reserved bytes of each PE.
	start(reserved, stride, ranks int) int
	// capacity returns the most that each PE may reserve.
	capacity(ranks int) int
	// mapArena returns the same size bytes to every PE that asks for this arena.
	mapArena(a *Arena, size int) ([]byte, error)
	unmapArena(a *Arena)
	// discard zeroes a range and gives its pages back to the system.
	discard(a *Arena, offset, n int)
	// zero clears the range between lo and hi, and commits no page. It returns how many of its bytes it knows to be committed.
	zero(a *Arena, lo, hi int) int
	// isPlaceable reports whether each PE is a process, whose pages a sys.Home can place.
	isPlaceable() bool
	// hugePage returns the size of a huge page, or zero if the backing has none.
	hugePage() int
	// collapse turns the pages at offset into one huge page, if all are committed.
	collapse(a *Arena, offset int)
	// committed returns a figure that changes when any PE's pages come or go.
	committed() int64
	// nextTouched returns an offset from the given one on, before which no page is committed. It may lie past the arena.
	nextTouched(a *Arena, offset int) int
	// touched yields the ranges between lo and hi that may not be zero.
	touched(a *Arena, lo, hi int) iter.Seq2[int, int]
}
