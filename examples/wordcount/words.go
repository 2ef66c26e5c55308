package main

import (
	"iter"
	"math/bits"
)

var spaceBit = [256]uint8{' ': 1, '\t': 1, '\n': 1, '\v': 1, '\f': 1, '\r': 1}

func isSpace(b byte) bool { return spaceBit[b] != 0 }

// words yields the words of text. It finds their edges in a bit mask of 64
// bytes at a time, since a branch on each byte would often be mispredicted.
func words(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		start, before := 0, uint64(1)
		for base := 0; base <= len(text); base += 64 {
			spaces := spaceMask(text[base:])
			shifted := spaces<<1 | before
			starts, ends := shifted&^spaces, spaces&^shifted
			for ; ends != 0; ends &= ends - 1 {
				if before != 0 {
					start, starts = base+bits.TrailingZeros64(starts), starts&(starts-1)
				}
				before = 1 // only the first word can have begun earlier
				if !yield(text[start : base+bits.TrailingZeros64(ends)]) {
					return
				}
			}
			if starts != 0 {
				start = base + bits.TrailingZeros64(starts)
			}
			before = spaces >> 63
		}
	}
}

// spaceMask sets bit i if text[i] is white space or past the end.
func spaceMask(text []byte) uint64 {
	mask := ^uint64(0)
	for i := min(len(text), 64) - 1; i >= 0; i-- {
		mask = mask<<1 | uint64(spaceBit[text[i]])
	}
	return mask
}
