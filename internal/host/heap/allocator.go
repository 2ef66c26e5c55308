package heap

import "math/bits"

// Grain is the least size and alignment of an extent: one cache line, so that
// neighbouring blocks never slow each other down.
const Grain = 64

// An Extent is a range of an arena, at the same offset on every PE.
type Extent struct {
	Arena        *Arena
	Offset, Size int

	inherited    int // bytes that were in memory when it got them
	free         bool
	before, next *Extent // neighbours in the arena
	newer, older *Extent // neighbours in the bin, while free
}

// An allocator chooses extents in constant time. Its choices depend only on
// the calls made to it, so all PEs choose alike without talking. Its records
// are in private memory, out of reach of stray puts.
type allocator struct {
	bins     [binCount]*Extent // free extents by size, newest first
	occupied [binCount / 64]uint64
	spare    *Extent // from the last join, for the next split
}

const (
	binsPerDoubling = 4
	binCount        = 64 * binsPerDoubling
	// triesPerBin bounds the search among extents that may be too small.
	triesPerBin = 8
)

func binOf(size int) int {
	log := bits.Len(uint(size)) - 1
	return log*binsPerDoubling + size>>(log-2)%binsPerDoubling
}

func roundUp(n, unit int) int { return (n + unit - 1) &^ (unit - 1) }

// A Spot is room that has been found but not yet taken.
type Spot struct {
	within       *Extent
	offset, size int
	inherited    int
}

// A large buffer from malloc starts 16 bytes into a page. Processors copy a quarter
// slower to an address just past the source's within a page, so a large block starts further in.
const (
	aliasPeriod = 4 << 10
	stagger     = 2 * Grain
)

// spotIn returns the room at an offset in a gap, or a little further on.
func spotIn(gap *Extent, offset, size, align int) Spot {
	staggered := max(offset, offset&^(aliasPeriod-1)+stagger)
	if size >= aliasPeriod && align <= Grain && staggered+size <= gap.Offset+gap.Size {
		offset = staggered
	}
	return Spot{within: gap, offset: offset, size: size}
}

// find looks for room without changing anything, as the PEs may yet turn out to disagree.
func (a *allocator) find(size, align int) (Spot, bool) {
	size = roundUp(max(size, 1), Grain)
	for bin := a.nextOccupied(binOf(size)); bin < binCount; bin = a.nextOccupied(bin + 1) {
		for e, tries := a.bins[bin], 0; e != nil && tries < triesPerBin; e, tries = e.older, tries+1 {
			offset := roundUp(e.Offset, align)
			if align <= e.Arena.align && offset+size <= e.Offset+e.Size {
				return spotIn(e, offset, size, align), true
			}
		}
	}
	return Spot{}, false
}

func (a *allocator) nextOccupied(bin int) int {
	for ; bin < binCount; bin = bin&^63 + 64 {
		if rest := a.occupied[bin/64] >> (bin % 64); rest != 0 {
			return bin + bits.TrailingZeros64(rest)
		}
	}
	return binCount
}

func (a *allocator) take(s Spot) *Extent {
	e := s.within
	a.unlist(e)
	if s.offset > e.Offset {
		gap := e
		e = a.split(gap, s.offset-gap.Offset)
		a.list(gap)
	}
	a.trim(e, s.size)
	return e
}

// fitsInPlace reports whether e can have the given size without moving.
func (e *Extent) fitsInPlace(size int) bool {
	return size <= e.Size || e.next != nil && e.next.free && size <= e.Size+e.next.Size
}

func (a *allocator) resize(e *Extent, size int) {
	a.absorbNext(e)
	a.trim(e, roundUp(max(size, 1), Grain))
}

// release frees e, and returns the gap that it has become part of.
func (a *allocator) release(e *Extent) *Extent {
	a.absorbNext(e)
	if before := e.before; before != nil && before.free {
		a.unlist(before)
		a.join(before)
		e = before
	}
	a.list(e)
	return e
}

func (a *allocator) absorbNext(e *Extent) {
	if e.next != nil && e.next.free {
		a.unlist(e.next)
		a.join(e)
	}
}

// trim frees what lies past size. The extent after e must not be free.
func (a *allocator) trim(e *Extent, size int) {
	if e.Size > size {
		a.list(a.split(e, size))
	}
}

// split cuts e down to size and returns the rest.
func (a *allocator) split(e *Extent, size int) *Extent {
	rest := a.spare
	a.spare = nil
	if rest == nil {
		rest = new(Extent)
	}
	*rest = Extent{Arena: e.Arena, Offset: e.Offset + size, Size: e.Size - size, before: e, next: e.next}
	if rest.next != nil {
		rest.next.before = rest
	}
	e.Size, e.next = size, rest
	return rest
}

// join makes the next extent part of e.
func (a *allocator) join(e *Extent) {
	a.spare = e.next
	e.Size += e.next.Size
	if e.next = e.next.next; e.next != nil {
		e.next.before = e
	}
}

func (a *allocator) list(e *Extent) {
	bin := binOf(e.Size)
	e.free, e.newer, e.older = true, nil, a.bins[bin]
	if e.older != nil {
		e.older.newer = e
	}
	a.bins[bin] = e
	a.occupied[bin/64] |= 1 << (bin % 64)
}

func (a *allocator) unlist(e *Extent) {
	bin := binOf(e.Size)
	if e.older != nil {
		e.older.newer = e.newer
	}
	if e.newer != nil {
		e.newer.older = e.older
	} else if a.bins[bin] = e.older; a.bins[bin] == nil {
		a.occupied[bin/64] &^= 1 << (bin % 64)
	}
	e.free, e.newer, e.older = false, nil, nil
}
