// Package radix sorts and merges within one PE: integers by their digits, and other elements if they are nearly in order.
package radix

import (
	"math/bits"
	"slices"
)

// Integer is the types that Sort and Merge take.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

const (
	insertUpTo = 24
	cachedUpTo = 1 << 16 // elements that stay in a core's cache, with a copy
	digitBits  = 11
	digitMask  = 1<<digitBits - 1
)

// Sort sorts s. If it needs room, it calls spare for a slice of the same length.
func Sort[T Integer](s []T, spare func() []T) {
	switch {
	case len(s) < 256:
		slices.Sort(s)
	case SortMonotone(s), sortFewValues(s):
	default:
		r := sorter[T]{between: make([]T, min(len(s), cachedUpTo))}
		r.sort(s, spare(), s)
	}
}

type sorter[T Integer] struct {
	between   []T // holds a cached part between its two passes
	low, high [1 << digitBits]uint32
	tallies   []uint32
}

// sort puts the elements of src in dst, in order. Dst is either src or other, and both are overwritten.
// Each part is sorted by the bits in which its own elements differ, so skewed keys waste few passes.
func (r *sorter[T]) sort(src, other, dst []T) {
	if len(src) <= insertUpTo {
		insert(dst, src)
		return
	}
	least, most := bounds(src)
	span := uint64(most) - uint64(least)
	switch width := bits.Len64(span); {
	case span == 0:
		copy(dst, src)
	case span < uint64(min(len(src)/2, 1<<20)) && uint64(len(src)) < 1<<32:
		r.sortByTally(dst, src, least, int(span))
	case len(src) <= cachedUpTo:
		if &dst[0] == &other[0] {
			other = src
		}
		r.sortCached(dst, src, other, least, width)
	default:
		// Few buckets are quicker to fill, so take no more than make the parts fit the cache well.
		shift := max(width-min(digitBits, bits.Len(uint(len(src)>>13))), 0)
		var ends [1 << digitBits]int
		distribute(other, src, &ends, uint64(least), uint(shift))
		start := 0
		for _, end := range ends[:span>>shift+1] {
			r.sort(other[start:end], src[start:end], dst[start:end])
			start = end
		}
	}
}

// distribute groups src in dst by the digit at shift, and notes where each group ends.
//
//go:noinline
func distribute[T Integer](dst, src []T, ends *[1 << digitBits]int, least uint64, shift uint) {
	shift &= 63
	for _, v := range src {
		ends[(uint64(v)-least)>>shift&digitMask]++
	}
	toStarts(ends[:])
	for _, v := range src {
		digit := (uint64(v) - least) >> shift & digitMask
		at := ends[digit]
		dst[at], ends[digit] = v, at+1
	}
}

// sortCached sorts by the top two digits. They have many more values than there are elements, so few ties are left.
func (r *sorter[T]) sortCached(dst, src, spare []T, least T, width int) {
	digit := min(digitBits, (bits.Len(uint(len(src)))+7)/2)
	if width <= 2*digit+2 {
		digit = min(digitBits, (width+1)/2)
	}
	base, shift, mask := uint64(least), uint(max(width-2*digit, 0))&63, uint64(1)<<digit-1
	low, high, between := r.low[:mask+1], r.high[:mask+1], r.between[:len(src)]
	clear(low)
	clear(high)
	r.countDigits(src, base, shift, uint(digit))
	toStarts(low)
	toStarts(high)
	scatter(between, src, &r.low, base, shift, mask)
	scatter(dst, between, &r.high, base, shift+uint(digit), mask)
	if shift == 0 {
		return
	}
	for i := firstDescent(dst, 1); i < len(dst); i = firstDescent(dst, i) {
		start, top := i-1, (uint64(dst[i])-base)>>shift
		for start > 0 && (uint64(dst[start-1])-base)>>shift == top {
			start--
		}
		for i < len(dst) && (uint64(dst[i])-base)>>shift == top {
			i++
		}
		r.sort(dst[start:i], spare[start:i], dst[start:i])
	}
}

// The loops that are not inlined keep all their variables in registers that way.
//
//go:noinline
func (r *sorter[T]) countDigits(s []T, base uint64, shift, digit uint) {
	mask := (uint64(1)<<digit - 1) & digitMask
	for _, v := range s {
		top := (uint64(v) - base) >> (shift & 63)
		r.low[top&mask]++
		r.high[top>>(digit&63)&mask]++
	}
}

//go:noinline
func scatter[T Integer](dst, src []T, next *[1 << digitBits]uint32, base uint64, shift uint, mask uint64) {
	for _, v := range src {
		digit := (uint64(v) - base) >> (shift & 63) & mask & digitMask
		at := next[digit]
		dst[at], next[digit] = v, at+1
	}
}

func (r *sorter[T]) sortByTally(dst, src []T, least T, span int) {
	r.tallies = append(r.tallies[:0], make([]uint32, span+1)...)
	tallies := r.tallies
	for _, v := range src {
		tallies[uint64(v)-uint64(least)]++
	}
	for i, n := range tallies {
		fill(dst[:n], least+T(i))
		dst = dst[n:]
	}
}

func toStarts[N int | uint32](counts []N) {
	var sum N
	for i, n := range counts {
		counts[i], sum = sum, sum+n
	}
}

//go:noinline
func bounds[T Integer](s []T) (least, most T) {
	least, most = s[0], s[0]
	for ; len(s) >= 4; s = s[4:] {
		least, most = min(least, min(min(s[0], s[1]), min(s[2], s[3]))), max(most, max(max(s[0], s[1]), max(s[2], s[3])))
	}
	for _, v := range s {
		least, most = min(least, v), max(most, v)
	}
	return least, most
}

// insert is an insertion sort from src to dst, which may be the same.
func insert[T Integer](dst, src []T) {
	for i, v := range src {
		for ; i > 0 && dst[i-1] > v; i-- {
			dst[i] = dst[i-1]
		}
		dst[i] = v
	}
}

func fill[T Integer](s []T, v T) {
	const byHand = 32
	for i := range s[:min(len(s), byHand)] {
		s[i] = v
	}
	for done := byHand; done < len(s); {
		done += copy(s[done:], s[:min(done, 2048)])
	}
}
