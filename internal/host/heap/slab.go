package heap

import (
	"bytes"

	"github.com/farside/farside/internal/base/sys"
)

// slabSize is that of a huge page, where the heap has any.
const slabSize = 2 << 20

// slabs describes this PE's part of an arena in pieces that could each be a huge page.
// A slab belongs to the large block that has its middle, if there is one.
type slabs struct {
	arena *Arena
	start int // of the part, in the arena
	count int // zero if huge pages cannot map the part

	owned   bitset
	first   bitset // of a block
	settled bitset // made huge, or found not to be worth it
	guessed bitset // made huge, and not yet known to be used

	overlay overlay
}

// slabsOf returns the slabs whose middles lie among the bytes from lo to hi.
func slabsOf(lo, hi int) (first, end int) {
	return (lo + slabSize/2 - 1) / slabSize, (hi + slabSize/2 - 1) / slabSize
}

func (s *slabs) bytes(lo, hi int) []byte {
	return s.arena.All[s.start+lo*slabSize : s.start+hi*slabSize]
}

// isOpen reports whether a slab is one to make huge, once there is reason to.
func (s *slabs) isOpen(i int) bool { return s.owned.has(i) && !s.settled.has(i) }

// isFreed reports whether the middle of a slab that a block has owned is idle or warm.
func (s *slabs) isFreed(i int) bool {
	middle := (i*slabSize + slabSize/2) / arenaUnit
	return !s.owned.has(i) || loadBits(&s.arena.warm[middle/64])>>(middle%64)&1 != 0
}

// nextOpen returns the first open slab from i on, or -1.
func (s *slabs) nextOpen(i int) int {
	for i = s.owned.next(i); i >= 0 && s.settled.has(i); {
		i = s.owned.next(i + 1)
	}
	return i
}

// continues reports whether a slab belongs to the same block as the one before it.
func (s *slabs) continues(i int) bool { return s.owned.has(i-1) && s.owned.has(i) && !s.first.has(i) }

// widen moves lo down and hi up within their block, for as long as the slabs that they would pass are wanted.
func (s *slabs) widen(lo, hi int, wanted func(i int) bool) (int, int) {
	for s.continues(lo) && wanted(lo-1) {
		lo--
	}
	for s.continues(hi) && wanted(hi) {
		hi++
	}
	return lo, hi
}

// A density says how many of a slab's pages are committed.
type density int

const (
	thin   density = iota
	dense          // an eighth, whose faults have taken about as long as it takes to make a huge page
	filled         // three quarters, which would take longer to move into a huge page than the rest to fault in
)

// sampleSize is how much of a slab's middle tells that it is thin. To ask about all of it takes ten times as long.
const sampleSize = slabSize / 16

// density also returns how many bytes it has asked the kernel about.
func (s *slabs) density(i int) (d density, asked int) {
	slab := s.bytes(i, i+1)
	if sys.Uncommitted(slab[(slabSize-sampleSize)/2:][:sampleSize]) > sampleSize/8*7 {
		return thin, sampleSize
	}
	switch absent := sys.Uncommitted(slab); {
	case absent <= slabSize/4:
		d = filled
	case absent <= slabSize/8*7:
		d = dense
	}
	return d, slabSize
}

// looksUsed reports whether half of a sample of a huge slab's pages hold data. The kernel cannot tell which were touched.
// The program may be writing to them, but a stale answer does no harm.
func (s *slabs) looksUsed(i int) bool {
	return s.mostly(i, func(page []byte) bool { return !isZero(page) })
}

// holdsData is looksUsed for a slab of small pages. To read one that is absent would commit it, perhaps on the wrong memory node.
func (s *slabs) holdsData(i int) bool {
	return s.mostly(i, func(page []byte) bool { return sys.Uncommitted(page) == 0 && !isZero(page) })
}

// mostly reports whether something is true of half of a sample of a slab's pages.
func (s *slabs) mostly(i int, isTrue func(page []byte) bool) bool {
	const samples = 8
	slab, count := s.bytes(i, i+1), 0
	for n := range samples {
		// The odd step keeps a program that strides from hitting all of them.
		if isTrue(slab[n*(slabSize/samples+len(zeros)):][:len(zeros)]) {
			count++
		}
	}
	return count >= samples/2
}

var zeros [4 << 10]byte

func isZero(b []byte) bool { return bytes.Equal(b, zeros[:len(b)]) }

// copyUnlessZero copies to memory that is zero. It skips pages of zeros, so that a wrong guess does not follow a block that moves.
func copyUnlessZero(dst, src []byte) {
	from := 0
	for at := 0; at < len(src); at += len(zeros) {
		if end := min(at+len(zeros), len(src)); isZero(src[at:end]) {
			copy(dst[from:], src[from:at])
			from = end
		}
	}
	copy(dst[from:], src[from:])
}
