package witness

import (
	"math/bits"
	"slices"

	"github.com/farside/farside/internal/observe/check/record"
)

// A patch has what one end of a site's calls has done in one region of memory, since the last segment.
// It starts as a range. If the accesses turn out to be scattered, it gets a sheet, which has a bit for each element.
type patch struct {
	key        patchKey
	next       *patch   // in its chain
	sheet      []uint64 // empty while it is a range, and zero beyond its length
	start, end uint32   // of the range, in the region
	isUsed     bool
	// allowsRepeats says that an access need not have new bytes.
	allowsRepeats bool
	jumps         uint8  // how often the range has started anew in the era
	era           uint32 // in which it was last used
	first         record.Record
}

type patchKey struct {
	region uint64 // its address, with the shift, and whether the accesses are too large for flags
	manner uint64
	name   uint32
}

// shiftOf returns the logarithm of the largest elements, up to 8 bytes, of which an access consists.
func shiftOf(r *record.Record) uint8 { return uint8(bits.TrailingZeros64(r.Address | r.Size | 8)) }

func regionOf(r *record.Record) uint64 { return r.Address &^ (record.RegionSize - 1) }

func keyOf(r *record.Record) patchKey {
	k := patchKey{regionOf(r) | uint64(shiftOf(r)), uint64(r.Target)<<32 | uint64(r.Context)<<16 | uint64(r.Kind)<<8 | uint64(r.Flags), r.Site}
	if r.Size > 8 {
		k.region |= 4
	}
	return k
}

func (k patchKey) shift() uint8 { return uint8(k.region & 3) }

func (k patchKey) chain() uint64 {
	return (k.region/record.RegionSize + (k.manner+uint64(k.name)<<44)*golden>>40) % chains
}

// add takes an access if that needs no record. Its bytes are in the patch's region.
func (p *patch) add(r *record.Record) bool {
	start := uint32(r.Address % record.RegionSize)
	end := start + uint32(r.Size)
	if len(p.sheet) > 0 {
		return p.mark(start, end)
	}
	if !p.isUsed || start > p.end || end < p.start {
		return false
	}
	p.start, p.end = min(p.start, start), max(p.end, end)
	return true
}

// mark adds some bytes to the sheet, unless they must be new and one is not.
func (p *patch) mark(start, end uint32) bool {
	shift := p.key.shift()
	for at, end := start>>shift, end>>shift; at < end; at = at&^63 + 64 {
		word, marks := &p.sheet[at/64], ^uint64(0)>>(64-min(end-at, 64))<<(at%64)
		if !p.allowsRepeats && *word&marks != 0 {
			p.unmark(start>>shift, at)
			return false
		}
		*word |= marks
	}
	return true
}

func (p *patch) unmark(first, end uint32) {
	for at := first; at < end; at++ {
		p.sheet[at/64] &^= 1 << (at % 64)
	}
}

// spread turns the range into a sheet, and returns how many bytes that has allocated.
func (p *patch) spread() (allocated int) {
	words := record.RegionSize / 64 >> p.key.shift()
	if cap(p.sheet) == 0 {
		p.sheet, allocated = make([]uint64, words), 8*words
	}
	p.sheet = p.sheet[:words]
	p.mark(p.start, p.end)
	return allocated
}

// record returns that of all the accesses to some bytes of the region.
func (p *patch) record(start, end uint32) record.Record {
	r := p.first
	r.Address, r.Size, r.Ticket, r.Flags = regionOf(&r)+uint64(start), uint64(end-start), uint32(r.Size), r.Flags|record.Gathered
	return r
}

// close notes what a patch has, and empties it.
func (l *log) close(p *patch) {
	if len(p.sheet) == 0 {
		l.note(p.record(p.start, p.end))
	} else {
		first, end, shift := slices.IndexFunc(p.sheet, func(word uint64) bool { return word != 0 }), len(p.sheet), p.key.shift()
		for p.sheet[end-1] == 0 {
			end--
		}
		l.noteSheet(p.record(uint32(first)*64<<shift, uint32(end)*64<<shift), p.sheet[first:end], shift)
		clear(p.sheet[first:end])
	}
	p.sheet, p.start, p.end, p.isUsed = p.sheet[:0], 0, 0, false
}
