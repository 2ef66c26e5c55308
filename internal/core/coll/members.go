package coll

import "slices"

// Members lists PEs: Size of them, Stride apart, from Start. Those count in
// Among, which is in rising order, or in the whole job if that is nil.
type Members struct {
	Start, Stride, Size int
	Among               []int32
}

// Rank returns the PE that is the given member.
func (m Members) Rank(member int) int { return m.rank(member) }

// rank takes a pointer, as a copy of m would cost more than the rest.
func (m *Members) rank(member int) int {
	i := m.Start + member*m.Stride
	if m.Among != nil {
		return int(m.Among[i])
	}
	return i
}

// Index returns which member a PE is, or -1.
func (m Members) Index(rank int) int {
	if m.Among != nil {
		var found bool
		if rank, found = slices.BinarySearch(m.Among, int32(rank)); !found {
			return -1
		}
	}
	distance := rank - m.Start
	if member := distance / m.Stride; distance%m.Stride == 0 && member >= 0 && member < m.Size {
		return member
	}
	return -1
}

// Select returns the members of m that part, which counts in those, lists.
func (m Members) Select(part Members) Members {
	if part.Size == 1 {
		part.Stride = 1 // so that no chain of splits can overflow it
	}
	return Members{m.Start + part.Start*m.Stride, part.Stride * m.Stride, part.Size, m.Among}
}

// Run returns the caller and the members next to it, as far as they are all on its host, counting in m.
func (s *Self) Run(m Members) Members {
	if s.LocalRanks == nil {
		return Members{Stride: 1, Size: m.Size}
	}
	first := m.Index(s.Rank)
	end := first + 1
	for first > 0 && s.LocalRanks[m.Rank(first-1)] >= 0 {
		first--
	}
	for end < m.Size && s.LocalRanks[m.Rank(end)] >= 0 {
		end++
	}
	return Members{Start: first, Stride: 1, Size: end - first}
}
