package halo

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// numberGhosts returns the slot of each index, and the distinct indices outside [lo, hi) in ascending order.
func numberGhosts(indices []int, lo, hi, length int) (slots []int32, ghosts []int, err error) {
	owned := uint(hi - lo)
	var set indexSet
	if length/64 <= len(indices) {
		set.bits = make([]uint64, length/64+1)
	}
	for i, index := range indices {
		if uint(index) >= uint(length) {
			return nil, nil, fmt.Errorf("indices[%d] is %d, which is outside a vector of length %d", i, index, length)
		}
		if uint(index-lo) >= owned {
			set.add(index)
		}
	}
	set.close()
	if int(owned)+len(set.members) > math.MaxInt32 {
		return nil, nil, fmt.Errorf("%d own elements and %d ghosts are more than 2^31-1", owned, len(set.members))
	}
	slots = make([]int32, len(indices))
	for i, index := range indices {
		if uint(index-lo) < owned {
			slots[i] = int32(index - lo)
		} else {
			slots[i] = int32(int(owned) + set.placeOf(index))
		}
	}
	return slots, set.members, nil
}

// An indexSet is many times as quick if it has a bit for each possible index. Without those, it sorts and searches.
type indexSet struct {
	members []int
	bits    []uint64
	before  []int32 // how many members come before each word of bits
}

func (s *indexSet) add(index int) {
	if s.bits == nil {
		s.members = append(s.members, index)
	} else {
		s.bits[uint(index)/64] |= 1 << (uint(index) % 64)
	}
}

// close comes after the last add, and puts the members in order.
func (s *indexSet) close() {
	slices.Sort(s.members)
	s.members, s.before = slices.Compact(s.members), make([]int32, len(s.bits))
	for i, word := range s.bits {
		s.before[i] = int32(len(s.members))
		for ; word != 0; word &= word - 1 {
			s.members = append(s.members, 64*i+bits.TrailingZeros64(word))
		}
	}
}

func (s *indexSet) placeOf(index int) int {
	if s.bits == nil {
		place, _ := slices.BinarySearch(s.members, index)
		return place
	}
	word, below := uint(index)/64, uint64(1)<<(uint(index)%64)-1
	return int(s.before[word]) + bits.OnesCount64(s.bits[word]&below)
}
