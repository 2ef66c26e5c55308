package table

import "github.com/farside/farside/internal/base/mem"

// pagesFor returns how many pages a table gets for so many keys. The slots of all shares add up to a power of two, as those of Go's map do.
func (s *store) pagesFor(keys int) int {
	for all := 1; ; all *= 2 {
		if pages := (all + s.shares - 1) / s.shares; keys <= pages*pageSlots/4*3 {
			return pages
		}
	}
}

// isFull holds a little later than in Go's map, which doubles at 7/8. So the shares never have more slots than that would.
func (s *store) isFull() bool { return uint(s.taken) > s.slots/32*29 }

// isWasteful reports whether deletions have left enough to pay for a visit to every slot.
func (s *store) isWasteful() bool {
	return len(s.pages) > 1 && uint(s.len) < s.slots/16 || s.hasMuchGarbage()
}

func (s *store) hasMuchGarbage() bool {
	return s.long.garbage > s.long.size/2 && s.long.garbage > int(s.slots)*int(s.stride)/8
}

// rebuild moves the keys to as many pages as they need, and drops the tombstones.
//
// Keys lie nearly in the order of their hashes, so the new pages fill one by one as the old ones empty. An old page
// can therefore serve as a new one, unless a loop still needs it, or the table shrinks and is to give its memory back.
func (t *Table[V]) rebuild() {
	old, count := t.pages, t.pagesFor(t.len)
	reuses := t.loops.count.Load() == 0 && 2*count > len(old)
	if reuses {
		count = max(count, len(old))
		t.spare = t.addPages(t.spare, count-len(old))
	} else {
		t.loops.long, t.loops = t.long, new(loops)
		t.spare = t.addPages(nil, count)
	}
	t.pages, t.slots, t.taken = make([]*page, count), uint(count)*pageSlots, t.len
	var m moves
	for _, page := range old {
		m.list(page)
		t.hashAll(&m, page)
		t.placeAll(&m)
		t.copyAll(&m, page, reuses)
		if reuses {
			t.spare = append(t.spare, page)
		}
	}
	for i, page := range t.pages {
		if page == nil {
			t.open(uint(i))
		}
	}
	if t.hasMuchGarbage() {
		t.compact()
	}
}

// open gives a place in the table its page.
func (s *store) open(place uint) *page {
	if len(s.spare) == 0 {
		s.spare = s.addPages(s.spare, 1)
	}
	page := s.spare[len(s.spare)-1]
	page.reset()
	s.pages[place], s.spare = page, s.spare[:len(s.spare)-1]
	return page
}

// moves are those of one page's keys. Each step has a loop of its own, which keeps its variables in registers.
type moves struct {
	count  uint
	from   [pageSlots]uint16
	hashes [pageSlots]uint64
	to     [pageSlots]uint
}

// list takes turns among four parts of a page. Neighbours would go to one window of tags, and each would wait for the last one's store.
func (m *moves) list(p *page) {
	const part = pageSlots / 4
	n := uint(0)
	add := func(i uint) {
		m.from[n%pageSlots] = uint16(i)
		n += uint(p.tags[i] / live)
	}
	for i := range uint(part) {
		add(i)
		add(i + part)
		add(i + 2*part)
		add(i + 3*part)
	}
	m.count = n
}

func (s *store) hashAll(m *moves, old *page) {
	if s.isWide {
		for j, i := range m.from[:m.count] {
			m.hashes[j] = s.seed.Long(mem.String(s.keyBytes(s.slot(old, uint(i)))))
		}
		return
	}
	for j, i := range m.from[:m.count] {
		k := s.key(s.slot(old, uint(i)))
		hash := s.seed.Short(k)
		if k.IsLong() {
			hash = k.Low
		}
		m.hashes[j] = hash
	}
}

func (s *store) placeAll(m *moves) {
	for j, hash := range m.hashes[:m.count] {
		for i := s.home(hash); ; i = s.nextWindow(i) {
			page := s.pages[i/pageSlots]
			if page == nil {
				page = s.open(i / pageSlots)
			}
			if empties := zeros(page.tagsFrom(i)); empties != 0 {
				i += first(empties)
				page.tags[i%pageSlots], m.to[j] = tagOf(hash), i
				break
			}
		}
	}
}

func (t *Table[V]) copyAll(m *moves, old *page, clears bool) {
	for j, i := range m.to[:m.count] {
		from, to := t.slot(old, uint(m.from[j])), t.slot(t.pages[i/pageSlots], i)
		t.copyKey(to, from)
		t.copyValue(to, from)
		if clears {
			t.clearValue(from)
		}
	}
}

// compact moves the long keys to a new arena, without the garbage.
func (s *store) compact() {
	old := s.long
	s.long = arena{}
	for _, page := range s.pages {
		for i := range uint(pageSlots) {
			if at := s.slot(page, i); page.tags[i] >= live && s.key(at).IsLong() {
				s.setKey(at, Key{s.key(at).Low, s.long.keep(mem.String(old.bytes(s.key(at))))})
			}
		}
	}
}
