package model

import "github.com/farside/farside/internal/observe/check/record"

// The shadow of a PE's memory holds the accesses that a later one could still race with. A sheet takes one entry in its
// region, a wide access takes one for each page, and a narrow one is listed by line. So none has to search far.
const (
	regionSize      = record.RegionSize
	pageSize        = 4 << 10
	lineSize        = 64
	regionsPerChunk = 256
)

type shadow struct {
	chunks map[uint64]*[regionsPerChunk]*region
	recent [16]struct { // spares most look-ups
		number uint64
		chunk  *[regionsPerChunk]*region
	}
}

type region struct {
	// isShared says that some entry is not its owner's own. Until then nothing can race, and ranges are only put aside.
	isShared bool
	credit   int // how many entries may come before the next sweep
	aside    []entry
	// The owner's own sheets are apart, as they need not be compared with each other.
	ownSheets, sheets []entry
	inflows           []inflow
	watchers          []*stretch // that stream, and may have observed it
	pages             [regionSize / pageSize]*page
}

type page struct {
	wide  []entry
	lines *[pageSize / lineSize][]entry
}

func (g *region) sheetsLike(e *entry, owner uint16) *[]entry {
	if e.isOwn(owner) {
		return &g.ownSheets
	}
	return &g.sheets
}

// A span is some bytes of one PE.
type span struct {
	owner         uint16
	isPrivate     bool
	address, size uint64
}

// place returns where a region is kept. That is nil if no region nearby has ever had entries, unless it is to make room.
func (s *shadow) place(address uint64, makes bool) **region {
	number := address / regionSize / regionsPerChunk
	recent := &s.recent[number%uint64(len(s.recent))]
	if recent.chunk == nil || recent.number != number {
		chunk := s.chunks[number]
		if chunk == nil && !makes {
			return nil
		}
		if chunk == nil {
			chunk = new([regionsPerChunk]*region)
			s.chunks[number] = chunk
		}
		recent.number, recent.chunk = number, chunk
	}
	return &recent.chunk[address/regionSize%regionsPerChunk]
}

// isSharedAt reports whether some bytes lie in one region, and that is shared.
func (s *shadow) isSharedAt(address, size uint64) bool {
	g := s.place(address, false)
	return g != nil && *g != nil && (*g).isShared && address%regionSize+size <= regionSize
}

// eachRegion calls f with the part of some bytes in each of their regions, and that region's address.
func (s *shadow) eachRegion(address, size uint64, makes bool, f func(g *region, base uint64, start, end int32)) {
	for end := address + size; address < end; {
		base := address &^ (regionSize - 1)
		switch g := s.place(base, makes); {
		case g == nil:
			base |= (regionsPerChunk - 1) * regionSize
		case *g == nil && makes:
			*g = &region{credit: leastCredit}
			fallthrough
		case *g != nil:
			f(*g, base, int32(address-base), int32(min(end-base, regionSize)))
		}
		address = base + regionSize
	}
}

// linesOf returns the lists of narrow entries that could overlap some bytes of the page.
func (p *page) linesOf(start, end int32) [][]entry {
	if p.lines == nil {
		return nil
	}
	return p.lines[start%pageSize/lineSize : (end-1)%pageSize/lineSize+1]
}

func endOfPage(offset int32) int32 { return offset | (pageSize - 1) + 1 }

// eachList calls f with the lists in the pages that could overlap some bytes, and are not empty.
func (g *region) eachList(start, end int32, f func(*[]entry)) {
	for ; start < end; start = endOfPage(start) {
		p := g.pages[start/pageSize]
		if p == nil {
			continue
		}
		if len(p.wide) > 0 {
			f(&p.wide)
		}
		for lines, i := p.linesOf(start, min(end, endOfPage(start))), 0; i < len(lines); i++ {
			if len(lines[i]) > 0 {
				f(&lines[i])
			}
		}
	}
}

func isNarrow(start, end int32) bool { return start/lineSize == (end-1)/lineSize }

func (g *region) page(offset int32) *page {
	p := &g.pages[offset/pageSize]
	if *p == nil {
		*p = new(page)
	}
	return *p
}

func (p *page) add(e *entry) {
	if !isNarrow(e.start, e.end) {
		p.wide = append(p.wide, *e)
		return
	}
	if p.lines == nil {
		p.lines = new([pageSize / lineSize][]entry)
	}
	line := &p.lines[e.start%pageSize/lineSize]
	*line = append(*line, *e)
}
