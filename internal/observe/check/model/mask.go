package model

import "math/bits"

// A loop over the fields of structures, or over scattered indices, would fill a page with narrow entries. So once a page
// has had a few within one stretch of a thread, each site's further ones share an entry with a mask.
const (
	narrowBeforeMasks = 4
	mostMasks         = 12 // of a page
)

// A mask has a bit for each byte of a page.
type mask struct {
	words [pageSize / 64]uint64
	count int
}

// bitsIn returns the part of some bytes that lies in one word of a mask.
func bitsIn(word, start, end uint16) uint64 {
	low, high := max(start, word*64)-word*64, min(end-word*64, 64)
	return (1<<high - 1) &^ (1<<low - 1)
}

// first returns the first of some bytes that the mask has, or end.
func (m *mask) first(start, end uint16) uint16 {
	for word := start / 64; word*64 < end; word++ {
		if found := m.words[word] & bitsIn(word, start, end); found != 0 {
			return word*64 + uint16(bits.TrailingZeros64(found))
		}
	}
	return end
}

// add takes bytes that are narrow.
func (m *mask) add(start, end uint16) {
	added := bitsIn(start/64, start, end) &^ m.words[start/64]
	m.words[start/64] |= added
	m.count += bits.OnesCount64(added)
}

func (m *mask) remove(start, end uint16) {
	for word := start / 64; word*64 < end; word++ {
		removed := m.words[word] & bitsIn(word, start, end)
		m.words[word] &^= removed
		m.count -= bits.OnesCount64(removed)
	}
}

// addToMask reports false if a narrow entry must stand alone. Otherwise it takes its mask's earlier time, which only adds order.
func (p *page) addToMask(e *entry) bool {
	stretch := e.thread.stretchStart
	if p.countedSince < stretch {
		p.countedSince, p.counted = e.time, 0
	}
	if p.counted++; p.counted <= narrowBeforeMasks {
		return false
	}
	masks, oldest := 0, -1
	for i := range p.wide {
		other := &p.wide[i]
		if other.mask == nil {
			continue
		}
		if other.time >= stretch && other.site == e.site && other.carries == e.carries && e.standsFor(other) {
			other.mask.add(e.start, e.end)
			return true
		}
		masks++
		if other.time < other.thread.stretchStart && (oldest < 0 || other.time < p.wide[oldest].time) {
			oldest = i
		}
	}
	if masks >= mostMasks {
		if oldest < 0 {
			return false
		}
		p.spill(oldest)
	}
	masked := *e
	masked.start, masked.end, masked.mask = 0, pageSize, new(mask)
	masked.mask.add(e.start, e.end)
	p.wide = append(p.wide, masked)
	return true
}

// spill turns a mask back into narrow entries.
func (p *page) spill(i int) {
	e, m := p.wide[i], p.wide[i].mask
	drop(&p.wide, i)
	for e.mask, e.start = nil, m.first(0, pageSize); e.start < pageSize; e.start = m.first(e.end, pageSize) {
		e.end = e.start + uint16(bits.TrailingZeros64(^(m.words[e.start/64] >> (e.start % 64))))
		p.addNarrow(&e)
	}
}
