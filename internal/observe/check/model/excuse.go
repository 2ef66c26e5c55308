package model

import (
	"iter"
	"slices"

	"github.com/farside/farside/internal/observe/check/record"
)

// benignBytes has the spans whose races the program has declared harmless, listed under each region that they touch.
type benignBytes map[region][]span

// A region is 1 MiB of one PE's private memory, or of all PEs' symmetric memory.
type region struct {
	owner     uint16
	isPrivate bool
	number    uint64
}

const regionShift = 20

func regionAt(s span, address uint64) region {
	if !s.isPrivate {
		s.owner = 0
	}
	return region{s.owner, s.isPrivate, address >> regionShift}
}

// regionsOf stops after 64 GiB, so that a wild size cannot stall the checker.
func regionsOf(s span) iter.Seq[region] {
	return func(yield func(region) bool) {
		end := s.address + min(s.size, 1<<36)
		for r := regionAt(s, s.address); r.number <= (end-1)>>regionShift && end > s.address && yield(r); {
			r.number++
		}
	}
}

func (b *benignBytes) add(s span) {
	if *b == nil {
		*b = benignBytes{}
	}
	for r := range regionsOf(s) {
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
	for r := range regionsOf(freed) {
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
	list := m.benign[regionAt(s.page, s.page.address)]
	if len(list) == 0 {
		return false
	}
	for at, end := s.address(), s.page.address+uint64(min(s.first.end, s.second.end)); at < end; at++ {
		offset, isBenign := uint16(at-s.page.address), slices.ContainsFunc(list, func(b span) bool { return at-b.address < b.size })
		if !isBenign && s.first.has(offset, offset+1) {
			return false
		}
	}
	return true
}
