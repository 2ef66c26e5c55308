package model

import "math/bits"

// A mask picks bytes of a region. Each of its bits stands for an aligned element of 1, 2, 4 or 8 bytes.
// Its methods take bytes that its words cover.
type mask struct {
	words []uint64
	base  int32 // where the first word starts, which may be before the region
	shift uint8 // the logarithm of an element's size
}

// newMask returns an empty mask for a whole region.
func newMask(shift uint8) *mask {
	return &mask{words: make([]uint64, regionSize/64>>shift), shift: shift}
}

func (m *mask) bitAt(offset int32) int32 { return (offset - m.base) >> m.shift }

// bitsIn returns those from first to last that lie in one word.
func bitsIn(word, first, last int32) uint64 {
	return ^uint64(0) << uint32(max(first-word*64, 0)) & (^uint64(0) >> uint32(max(word*64+63-last, 0)))
}

// first returns the first of some bytes that the mask has, or end.
func (m *mask) first(start, end int32) int32 {
	first, last := m.bitAt(start), m.bitAt(end-1)
	for word := first / 64; word <= last/64; word++ {
		if m.words[word] == 0 {
			continue
		}
		if found := m.words[word] & bitsIn(word, first, last); found != 0 {
			return max(start, m.base+(word*64+int32(bits.TrailingZeros64(found)))<<m.shift)
		}
	}
	return end
}

// endOfElement returns where the element that has a byte ends.
func (m *mask) endOfElement(offset int32) int32 { return offset | (1<<m.shift - 1) + 1 }

// alignedWith returns the words of two masks that have the same bytes from start to end, and where they start. They are empty if the masks' elements differ.
func (m *mask) alignedWith(other *mask, start, end int32) (ours, theirs []uint64, base int32) {
	if m.shift != other.shift || (m.base-other.base)%(64<<m.shift) != 0 {
		return nil, nil, 0
	}
	first := m.bitAt(start) / 64
	ours = m.words[first : m.bitAt(end-1)/64+1]
	return ours, other.words[other.bitAt(start)/64:][:len(ours)], m.base + first*64<<m.shift
}

// firstShared is first for the bytes that another mask has too.
func (m *mask) firstShared(other *mask, start, end int32) int32 {
	if ours, theirs, base := m.alignedWith(other, start, end); ours != nil {
		word := 0
		for word < len(ours) && ours[word]&theirs[word] == 0 {
			word++
		}
		start = max(start, base+int32(word)*64<<m.shift)
	}
	for start < end {
		ours := m.first(start, end)
		if ours == end {
			break
		}
		start = other.first(ours, end)
		if start < m.endOfElement(ours) {
			return start
		}
	}
	return end
}

func (m *mask) add(start, end int32) {
	first, last := m.bitAt(start), m.bitAt(end-1)
	for word := first / 64; word <= last/64; word++ {
		m.words[word] |= bitsIn(word, first, last)
	}
}

func (m *mask) remove(start, end int32) {
	first, last := m.bitAt(start), m.bitAt(end-1)
	for word := first / 64; word <= last/64; word++ {
		m.words[word] &^= bitsIn(word, first, last)
	}
}

// addEntry adds the bytes of an entry, whose elements are no smaller than this mask's.
func (m *mask) addEntry(e *entry) {
	if e.mask == nil {
		m.add(e.start, e.end)
		return
	}
	ours, theirs, _ := m.alignedWith(e.mask, e.start, e.end)
	for i := range ours {
		ours[i] |= theirs[i]
	}
	if ours != nil {
		return
	}
	for at := e.start; at < e.end; at = e.mask.endOfElement(at) {
		if at = e.mask.first(at, e.end); at < e.end {
			m.add(at, min(e.mask.endOfElement(at), e.end))
		}
	}
}
