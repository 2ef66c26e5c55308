package upc

import (
	"math"
	"math/bits"
	"sync"

	"github.com/farside/farside/shmem"
)

// A Ptr is a [Pointer] packed into one word that means the same on every PE,
// like UPC's shared void *. It can be stored in shared memory, and a
// Domain[Ptr] updates it atomically. Zero is nil. [Array.Resolve] unpacks it.
//
// Compare with [Ptr.Equal], since == also compares the phases.
type Ptr uint64

// From the top, a Ptr holds the width of its skew, the element's index, the
// array's ID, and the skew. That is how far the phase is from the one that the
// index implies, so it takes no bits unless a cast has reset the phase.
const (
	widthShift = 59
	maxSkew    = 1<<(64-widthShift) - 1 // in bits
	idBits     = 16
)

func (p Ptr) unpack() (id arrayID, index, skew int) {
	width, rest := p>>widthShift, p&(1<<widthShift-1)
	return arrayID(rest >> width), int(rest >> width >> idBits), int(rest & (1<<width - 1))
}

// Equal reports whether p and q point to the same element, whatever their phases.
func (p Ptr) Equal(q Ptr) bool {
	pID, pIndex, _ := p.unpack()
	qID, qIndex, _ := q.unpack()
	return pID == qID && pIndex == qIndex
}

// Ptr packs a pointer that is nil, into its array, or just past its end. It
// keeps the phase if the pointer has the array's block size, and else zeroes it.
func (p Pointer[T]) Ptr() Ptr {
	if p.IsNil() {
		return 0
	}
	a, index, skew := p.array, p.index("Ptr"), 0
	if a.block != Indefinite {
		_, skew = floorDivide(p.WithBlockSize(a.block).phase-p.local, a.block)
	}
	width := bits.Len(uint(skew))
	if width > maxSkew || bits.Len(uint(index))+idBits+width > widthShift {
		panic(faultf(a.pe, "Ptr", "the pointer %v does not fit in 64 bits", p))
	}
	return Ptr(width)<<widthShift | (Ptr(index)<<idBits|Ptr(a.id))<<width | Ptr(skew)
}

// Contains reports whether p is a pointer of this array.
func (a *Array[T]) Contains(p Ptr) bool {
	a.checkLive("Contains")
	id, index, _ := p.unpack()
	return id == a.id && index <= a.n
}

// Resolve unpacks p, with the array's block size. It panics unless p is nil or a pointer of this array.
func (a *Array[T]) Resolve(p Ptr) Pointer[T] {
	if p == 0 {
		return Pointer[T]{}
	}
	if !a.Contains(p) {
		panic(faultf(a.pe, "Resolve", "%#x is not a pointer of this array", uint64(p)))
	}
	_, index, skew := p.unpack()
	resolved := a.Pointer(index)
	if skew != 0 && a.block != Indefinite {
		resolved.phase = (resolved.phase + skew) % a.block
	}
	return resolved
}

// An arrayID tells a job's live arrays apart. Zero is none.
type arrayID uint16

// PE 0 hands the IDs out in turn, so that a stale Ptr is slow to match a new array.
var ids struct {
	sync.Mutex
	last  arrayID
	taken [1 << idBits]bool
}

// takeID is collective.
func takeID(pe *shmem.PE) (arrayID, error) {
	var id [1]arrayID
	if pe.Rank() == 0 {
		id[0] = nextFreeID()
	}
	shmem.Broadcast(pe.World(), 0, id[:], id[:])
	if id[0] == 0 {
		return 0, faultf(pe, "Alloc", "%d shared arrays are live, which is the limit", math.MaxUint16)
	}
	return id[0], nil
}

func nextFreeID() arrayID {
	ids.Lock()
	defer ids.Unlock()
	for range ids.taken {
		if ids.last++; ids.last != 0 && !ids.taken[ids.last] {
			ids.taken[ids.last] = true
			return ids.last
		}
	}
	return 0
}

func releaseID(pe *shmem.PE, id arrayID) {
	if pe.Rank() == 0 {
		ids.Lock()
		defer ids.Unlock()
		ids.taken[id] = false
	}
}
