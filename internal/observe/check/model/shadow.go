package model

import "github.com/farside/farside/internal/observe/check/record"

// The shadow of a PE's memory holds the accesses that a later one could still race with. A wide
// access takes one entry for each page, and a narrow one is listed by line, so that neither has to search far.
const (
	pageSize      = 4 << 10
	lineSize      = 64
	pagesPerChunk = 512
)

// An entry is the part of an access that lies in one page.
type entry struct {
	thread *thread
	time   uint64
	route  *route // of a write that may raise a flag, or of an access that is open
	// carries is what its thread knew. Whoever observes the write learns that.
	carries *clock
	// The witness is the first to have observed it, and knew from then on that it was over.
	witness     *thread
	witnessedAt uint64
	mask        *mask // or nil if it has all bytes from start to end

	site, size  uint32 // the size is that of the whole access
	start, end  uint16
	kind        record.Kind
	typ, signal uint8
	flags       record.Flags
}

type page struct {
	wide  []entry
	lines *[pageSize / lineSize][]entry
	// So many accesses that could share a mask have come since a time.
	counted, countedSince uint64
}

type shadow struct {
	chunks map[uint64]*[pagesPerChunk]*page
	recent [16]struct { // spares most look-ups
		number uint64
		chunk  *[pagesPerChunk]*page
	}
}

// A span is some bytes of one PE.
type span struct {
	owner         uint16
	isPrivate     bool
	address, size uint64
}

// place returns where a page is kept. That is nil if no page nearby has ever had entries, unless it is to make room.
func (s *shadow) place(address uint64, makes bool) **page {
	number := address / pageSize / pagesPerChunk
	recent := &s.recent[number%uint64(len(s.recent))]
	if recent.chunk == nil || recent.number != number {
		chunk := s.chunks[number]
		if chunk == nil && !makes {
			return nil
		}
		if chunk == nil {
			chunk = new([pagesPerChunk]*page)
			s.chunks[number] = chunk
		}
		recent.number, recent.chunk = number, chunk
	}
	return &recent.chunk[address/pageSize%pagesPerChunk]
}

// eachPage calls f with the part of some bytes in each of their pages, and that page's address.
func (s *shadow) eachPage(address, size uint64, makes bool, f func(p *page, base uint64, start, end uint16)) {
	for end := address + size; address < end; {
		base := address &^ (pageSize - 1)
		switch p := s.place(base, makes); {
		case p == nil:
			base |= (pagesPerChunk - 1) * pageSize
		case *p == nil && makes:
			*p = new(page)
			fallthrough
		case *p != nil:
			f(*p, base, uint16(address-base), uint16(min(end-base, pageSize)))
		}
		address = base + pageSize
	}
}

// linesOf returns the lists of narrow entries that could overlap some bytes.
func (p *page) linesOf(start, end uint16) [][]entry {
	if p.lines == nil {
		return nil
	}
	return p.lines[start/lineSize : (end-1)/lineSize+1]
}

// eachList calls f with those lists, and the one of wide entries.
func (p *page) eachList(start, end uint16, f func(*[]entry)) {
	f(&p.wide)
	for lines, i := p.linesOf(start, end), 0; i < len(lines); i++ {
		f(&lines[i])
	}
}

func isNarrow(start, end uint16) bool { return start/lineSize == (end-1)/lineSize }

func (p *page) add(e *entry) {
	if !isNarrow(e.start, e.end) {
		p.wide = append(p.wide, *e)
	} else if !e.isPlain() || !p.addToMask(e) {
		p.addNarrow(e)
	}
}

func (p *page) addNarrow(e *entry) {
	if p.lines == nil {
		p.lines = new([pageSize / lineSize][]entry)
	}
	p.lines[e.start/lineSize] = append(p.lines[e.start/lineSize], *e)
}

// An entry overlaps the bytes that it both spans and has. The first test is inlined, and mostly enough.
func (e *entry) spans(start, end uint16) bool { return e.start < end && start < e.end }
func (e *entry) has(start, end uint16) bool   { return e.mask == nil || e.mask.first(start, end) < end }

// cut takes some bytes out of entry i. What is left of it stays at i or goes to the end. It reports whether
// another entry has taken its place, which the caller has yet to look at.
func cut(list *[]entry, i int, start, end uint16) (isReplaced bool) {
	e := &(*list)[i]
	switch {
	case e.mask != nil:
		e.mask.remove(start, end)
		if e.mask.count == 0 {
			drop(list, i)
			return true
		}
	case e.start < start && e.end > end:
		after := *e
		e.end, after.start = start, end
		*list = append(*list, after)
	case e.start < start:
		e.end = start
	case e.end > end:
		e.start = end
	default:
		drop(list, i)
		return true
	}
	return false
}

func drop(list *[]entry, i int) {
	last := len(*list) - 1
	(*list)[i] = (*list)[last]
	(*list)[last], *list = entry{}, (*list)[:last]
}

func cutAll(list *[]entry, start, end uint16) {
	for i := 0; i < len(*list); i++ {
		if (*list)[i].spans(start, end) && cut(list, i, start, end) {
			i--
		}
	}
}
