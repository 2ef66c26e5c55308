package heap

import "math/bits"

// A bitset's ranges run from lo up to hi.
type bitset []uint64

func newBitset(n int) bitset { return make(bitset, (n+63)/64) }

// eachWord calls f with the index and the mask of the bits from lo up to hi in each word.
func eachWord(lo, hi int, f func(word int, mask uint64)) {
	for ; lo < hi; lo = lo&^63 + 64 {
		f(lo/64, maskFrom(lo, hi))
	}
}

// has is false outside the set's room.
func (s bitset) has(i int) bool { return i >= 0 && i/64 < len(s) && s[i/64]>>(i%64)&1 != 0 }

func (s bitset) add(lo, hi int) { eachWord(lo, hi, func(word int, mask uint64) { s[word] |= mask }) }

func (s bitset) remove(lo, hi int) {
	eachWord(lo, hi, func(word int, mask uint64) { s[word] &^= mask })
}

func (s bitset) count(lo, hi int) (n int) {
	eachWord(lo, hi, func(word int, mask uint64) { n += bits.OnesCount64(s[word] & mask) })
	return n
}

// next returns the least member from i on, or -1.
func (s bitset) next(i int) int {
	for ; i/64 < len(s); i = i&^63 + 64 {
		if rest := s[i/64] >> (i % 64); rest != 0 {
			return i + bits.TrailingZeros64(rest)
		}
	}
	return -1
}
