package heap

// The C library runs this file too: see translated.go.

// Grain is the least size and alignment of an extent: one cache line, so that
// neighbouring blocks never slow each other down.
const Grain = 64

// An Extent is a range of an arena, at the same offset on every PE.
type Extent struct {
	Arena        *Arena
	Offset, Size int
	Bytes        int  // how many were asked for; the rest is room to grow
	Serial       int  // counts the allocations, and follows a move
	Lasting      bool // it is never freed

	inherited    int // bytes that were in memory when it got them
	free         bool
	before, next *Extent // neighbours in the arena
	newer, older *Extent // neighbours in the bin, while free; older also links spare records
}

// An allocator chooses extents in constant time. Its choices depend only on
// the calls made to it, so all PEs choose alike without talking. Its records
// are in private memory, out of reach of stray puts.
type allocator struct {
	bins     [binCount]*Extent // free extents by size, newest first
	occupied [binCount / 64]uint64
	spare    *Extent // records that are not in use

	taken     int // how many allocations there have been
	live      int // bytes of all extents in use, less their room to grow
	room      int // that room
	inherited int // by all of them
	claimed   int // what the spot that was last claimed will inherit
	// mostInherited is how many bytes they may inherit without a look at each.
	mostInherited int

	warm int // bytes; the timer may have cooled them since
	// mostWarm is how many bytes may be warm before the Heap must be told. The timer sets it to zero.
	mostWarm int64

	// isAmple says that no PE is short of addresses, so extents may have room to grow.
	isAmple bool
	// isLent says that a binding may run the allocator without the core.
	isLent bool
}

const (
	binsPerDoubling = 4
	binCount        = 64 * binsPerDoubling
	// triesPerBin bounds the search among extents that may be too small.
	triesPerBin = 8
	// A block that shrinks keeps its extent to grow back into, while all blocks together have at most so much room.
	mostRoom = 8 << 20
)

func binOf(size int) int {
	log := highestBit(uint64(size))
	return log*binsPerDoubling + size>>(log-2)%binsPerDoubling
}

func roundUp(n, unit int) int { return (n + unit - 1) &^ (unit - 1) }

// sizeFor returns the size of the least extent that holds so many bytes.
func sizeFor(bytes int) int { return roundUp(max(bytes, 1), Grain) }

// A Spot is room that has been found but not yet taken. The zero Spot is none.
// It is four words, the most that the compiler keeps in registers.
type Spot struct {
	within       *Extent
	offset, size int
	bytes        int // that were asked for
}

// A large buffer from malloc starts 16 bytes into a page. Processors copy a quarter
// slower to an address just past the source's within a page, so a large block starts further in.
const (
	aliasPeriod = 4 << 10
	stagger     = 2 * Grain
)

// spotIn returns the room at an offset in a gap, or a little further on.
func spotIn(gap *Extent, offset, bytes, align int) Spot {
	size := sizeFor(bytes)
	staggered := max(offset, offset&^(aliasPeriod-1)+stagger)
	if size >= aliasPeriod && align <= Grain && staggered+size <= gap.Offset+gap.Size {
		offset = staggered
	}
	return Spot{within: gap, offset: offset, size: size, bytes: bytes}
}

// find looks for room without changing anything, as the PEs may yet turn out to disagree.
func (a *allocator) find(bytes, align int) Spot {
	size := sizeFor(bytes)
	for bin := a.nextOccupied(binOf(size)); bin < binCount; bin = a.nextOccupied(bin + 1) {
		for e, tries := a.bins[bin], 0; e != nil && tries < triesPerBin; e, tries = e.older, tries+1 {
			offset := roundUp(e.Offset, align)
			if align <= e.Arena.align && offset+size <= e.Offset+e.Size {
				return spotIn(e, offset, bytes, align)
			}
		}
	}
	return Spot{}
}

// findToMove is find for a block that has outgrown its place. It will likely grow again, and a move costs a copy and a second barrier.
func (a *allocator) findToMove(bytes, align int) Spot {
	if a.isAmple {
		if s := a.find(2*bytes, align); s.within != nil {
			s.bytes = bytes
			return s
		}
	}
	return a.find(bytes, align)
}

// findInPlace returns the room that e lacks to hold so many bytes without a move. That may be empty.
func findInPlace(e *Extent, bytes int) Spot {
	lacking := sizeFor(bytes) - e.Size
	if lacking <= 0 {
		return Spot{within: e, offset: e.Offset, bytes: bytes}
	}
	if e.next != nil && e.next.free && lacking <= e.next.Size {
		return Spot{within: e.next, offset: e.next.Offset, size: lacking, bytes: bytes}
	}
	return Spot{}
}

func (a *allocator) nextOccupied(bin int) int {
	for ; bin < binCount; bin = bin&^63 + 64 {
		if rest := a.occupied[bin/64] >> (bin % 64); rest != 0 {
			return bin + lowestBit(rest)
		}
	}
	return binCount
}

// usedOf returns how many of the bytes from lo to hi come before those that are still zero.
func usedOf(arena *Arena, lo, hi int) int { return max(min(hi, arena.used)-lo, 0) }

// hasRecords reports whether there are enough to take a spot, which may split a gap twice.
func (a *allocator) hasRecords() bool { return a.spare != nil && a.spare.older != nil }

func (a *allocator) take(s Spot) *Extent {
	e := a.occupy(s)
	a.taken++
	e.Serial = a.taken
	return e
}

// takeFor is take for a block that leaves another extent.
func (a *allocator) takeFor(from *Extent, s Spot) *Extent {
	e := a.occupy(s)
	e.Serial = from.Serial
	a.addInherited(e, min(from.inherited, max(e.Size-e.inherited, 0))) // they count as touched, and are copied
	return e
}

func (a *allocator) occupy(s Spot) *Extent {
	e := s.within
	a.unlist(e)
	if s.offset > e.Offset {
		gap := e
		e = a.split(gap, s.offset-gap.Offset)
		a.list(gap)
	}
	a.trim(e, s.size)
	a.account(e, s)
	return e
}

func (a *allocator) account(e *Extent, s Spot) {
	e.Bytes = s.bytes
	a.live += e.Live()
	a.room += e.Size - e.Live()
	a.addInherited(e, a.claimed)
	e.Arena.used = max(e.Arena.used, e.Offset+e.Size)
}

func (a *allocator) unaccount(e *Extent) {
	a.live -= e.Live()
	a.room -= e.Size - e.Live()
}

func (a *allocator) addInherited(e *Extent, n int) {
	e.inherited += n
	a.inherited += n
}

// resize takes a spot from findInPlace.
func (a *allocator) resize(e *Extent, s Spot) {
	old, size := e.Size, sizeFor(s.bytes)
	a.unaccount(e)
	mayKeep := a.isAmple && a.room+old-size <= mostRoom
	if size > old || s.bytes < e.Bytes && !mayKeep {
		a.absorbNext(e)
		a.trim(e, size)
	}
	a.account(e, s)
	if e.Size < old {
		a.addInherited(e, min(e.Size-e.inherited, 0))
		a.markWarm(e.next, e.Offset+e.Size, e.Offset+old)
	}
}

func (a *allocator) release(e *Extent) {
	lo, hi := e.Offset, e.Offset+e.Size
	a.unaccount(e)
	a.addInherited(e, -e.inherited)
	a.absorbNext(e)
	if before := e.before; before != nil && before.free {
		a.unlist(before)
		a.join(before)
		e = before
	}
	a.list(e)
	a.markWarm(e, lo, hi)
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
	rest := a.newRecord()
	rest.Arena, rest.Offset, rest.Size, rest.free = e.Arena, e.Offset+size, e.Size-size, false
	follow(rest, e.next)
	follow(e, rest)
	e.Size = size
	return rest
}

// join makes the next extent part of e.
func (a *allocator) join(e *Extent) {
	gone := e.next
	e.Size += gone.Size
	follow(e, gone.next)
	a.dropRecord(gone)
}

func follow(e, next *Extent) {
	link(&e.next, next)
	if next != nil {
		link(&next.before, e)
	}
}

func (a *allocator) newRecord() *Extent {
	e := a.spare
	link(&a.spare, e.older)
	return e
}

func (a *allocator) dropRecord(e *Extent) {
	link(&e.older, a.spare)
	link(&a.spare, e)
}

func (a *allocator) list(e *Extent) {
	bin := binOf(e.Size)
	e.free = true
	link(&e.newer, nil)
	link(&e.older, a.bins[bin])
	if e.older != nil {
		link(&e.older.newer, e)
	}
	link(&a.bins[bin], e)
	a.occupied[bin/64] |= 1 << (bin % 64)
}

func (a *allocator) unlist(e *Extent) {
	bin := binOf(e.Size)
	if e.older != nil {
		link(&e.older.newer, e.newer)
	}
	if e.newer != nil {
		link(&e.newer.older, e.older)
	} else {
		link(&a.bins[bin], e.older)
	}
	if a.bins[bin] == nil {
		a.occupied[bin/64] &^= 1 << (bin % 64)
	}
	e.free = false
}

// Live returns how many bytes of the extent count as allocated.
func (e *Extent) Live() int { return sizeFor(e.Bytes) }

// Ref returns the name of the extent's first byte.
func (e *Extent) Ref() Ref { return Ref(e.Arena.index<<RefOffsetBits | e.Offset) }
