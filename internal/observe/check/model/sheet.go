package model

import "math/bits"

// A sheet has a bit for each element that one site has accessed, in about a region. Nil stands for all bytes.
type sheet struct {
	words   []uint64
	address uint64 // of the first element
	shift   uint8
}

// maskFor shares the sheet's words.
func (s *sheet) maskFor(region uint64) *mask {
	if s == nil {
		return nil
	}
	return &mask{s.words, int32(s.address - region), s.shift}
}

// shiftFor returns that of the largest elements at whose edges some offsets lie, given their bits.
func shiftFor(offsets int32) uint8 { return uint8(bits.TrailingZeros32(uint32(offsets | 8))) }
