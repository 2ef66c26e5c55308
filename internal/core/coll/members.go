package coll

import "slices"

// Members lists PEs: Size of them, Stride apart, from Start. Those count in
// Among, or in the whole job if that is nil.
type Members struct {
	Start, Stride, Size int
	Among               []int32
	places              map[int32]int32 // of the PEs in Among, unless those are in rising order
}

// Listed returns the members that are the given PEs, in that order. It may keep the slice.
func Listed(ranks []int32) Members {
	m := Members{Stride: 1, Size: len(ranks)}
	if len(ranks) > 0 {
		m.Start = int(ranks[0])
	}
	if len(ranks) > 1 {
		m.Stride = int(ranks[1] - ranks[0])
	}
	for member, rank := range ranks {
		if m.rank(member) != int(rank) {
			return unevenlySpaced(ranks)
		}
	}
	return m
}

func unevenlySpaced(ranks []int32) Members {
	m := Members{Stride: 1, Size: len(ranks), Among: ranks}
	if !slices.IsSorted(ranks) {
		m.places = make(map[int32]int32, len(ranks))
		for place, rank := range ranks {
			m.places[rank] = int32(place)
		}
	}
	return m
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
	if m.places != nil {
		place, found := m.places[int32(rank)]
		rank = int(place)
		if !found {
			return -1
		}
	} else if m.Among != nil {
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
	if part.Among != nil {
		ranks := make([]int32, part.Size)
		for i := range ranks {
			ranks[i] = int32(m.rank(part.rank(i)))
		}
		return Listed(ranks)
	}
	if part.Size == 1 {
		part.Stride = 1 // so that no chain of splits can overflow it
	}
	return Members{m.Start + part.Start*m.Stride, part.Stride * m.Stride, part.Size, m.Among, m.places}
}

// OnHost returns the members of m that are on the caller's host, in their order. The caller is one of them.
func (s *Self) OnHost(m Members) Members {
	if s.LocalRanks == nil {
		return m
	}
	var ranks []int32
	for member := range m.Size {
		if rank := m.Rank(member); s.LocalRanks[rank] >= 0 {
			ranks = append(ranks, int32(rank))
		}
	}
	return Listed(ranks)
}
