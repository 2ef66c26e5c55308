package model

import (
	"iter"
	"slices"

	"github.com/farside/farside/internal/observe/check/record"
)

// benignBytes has the spans whose races the program has declared harmless, listed under each area that they touch.
type benignBytes map[area][]span

// An area is 1 MiB of one PE's private memory, or of all PEs' symmetric memory.
type area struct {
	owner     uint16
	isPrivate bool
	number    uint64
}

const areaShift = 20

func areaAt(s span, address uint64) area {
	if !s.isPrivate {
		s.owner = 0
	}
	return area{s.owner, s.isPrivate, address >> areaShift}
}

// areasOf stops after 64 GiB, so that a wild size cannot stall the checker.
func areasOf(s span) iter.Seq[area] {
	return func(yield func(area) bool) {
		end := s.address + min(s.size, 1<<36)
		for r := areaAt(s, s.address); r.number <= (end-1)>>areaShift && end > s.address && yield(r); {
			r.number++
		}
	}
}

func (b *benignBytes) add(s span) {
	if *b == nil {
		*b = benignBytes{}
	}
	for r := range areasOf(s) {
		if !slices.Contains((*b)[r], s) {
			(*b)[r] = append((*b)[r], s)
		}
	}
}

// remove drops the spans that start in memory that a PE has freed.
func (b *benignBytes) remove(freed span) {
	if len(*b) == 0 {
		return
	}
	for r := range areasOf(freed) {
		if list := slices.DeleteFunc((*b)[r], func(s span) bool { return s.owner == freed.owner && s.address-freed.address < freed.size }); len(list) > 0 {
			(*b)[r] = list
		} else {
			delete(*b, r)
		}
	}
}

// excuses reports whether the program has asked for no report of one access, or of every byte that the two share.
func (m *Model) excuses(s *suspect) bool {
	if (s.first.flags|s.second.flags)&record.Ignored != 0 {
		return true
	}
	list := m.benign[areaAt(s.at, s.at.address)]
	if len(list) == 0 {
		return false
	}
	base := s.at.address &^ (regionSize - 1)
	for at := int32(s.at.address - base); at < regionSize; at = overlap(&s.first, &s.second, at+1) {
		if !slices.ContainsFunc(list, func(b span) bool { return base+uint64(at)-b.address < b.size }) {
			return false
		}
	}
	return true
}
