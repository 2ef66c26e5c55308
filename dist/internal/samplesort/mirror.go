package samplesort

import (
	"slices"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/radix"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/distcore"
)

// pieceSize is how many bytes go to a member at a time. They stay in a core's cache.
const pieceSize = 128 << 10

// A Reverse fills dst with src from back to front, and reports whether dst then ascends.
type Reverse[T any] func(dst, src []T) bool

// ReverseBy returns the Reverse of a comparison.
func ReverseBy[T any](compare func(a, b T) int) Reverse[T] {
	return func(dst, src []T) bool {
		ascends := true
		for i, v := range src {
			dst[len(src)-1-i], ascends = v, ascends && (i == 0 || compare(v, src[i-1]) <= 0)
		}
		return ascends
	}
}

// An outline is what a member tells of its slice.
type outline struct {
	length int
	trend  radix.Trend
}

// Mirror reverses the whole of the members' slices if it seems to descend. It returns this member's part, and whether that
// is the result of Sort. Sort would pass over such input three times, and into fresh memory. The members have begun c, and agreed on T.
func Mirror[T any](c distcore.Call, s []T, compare func(a, b T) int, reverse Reverse[T]) (part []T, isSorted bool) {
	if c.Size() == 1 {
		return s, false
	}
	r := sorter[T]{Order: Order[T]{Compare: compare}, call: c, plan: codec.For[T]()}
	starts, trend := make([]int, 1, c.Size()+1), radix.Level
	for _, o := range distcore.Gather(c, outline{len(s), radix.TrendOf(s, compare)}) {
		r.total, trend = r.total+o.length, max(trend, o.trend)
		starts = append(starts, r.total)
	}
	if trend != radix.Descends || !r.endsDescend(s) {
		return s, false
	}
	part, isSorted = r.mirror(s, starts, reverse)
	return part, !slices.Contains(distcore.Gather(c, isSorted), false)
}

// endsDescend reports whether no member's last element is less than the next one's first.
func (r *sorter[T]) endsDescend(s []T) bool {
	var mine []T
	if len(s) > 0 {
		mine = []T{s[0], s[len(s)-1]}
	}
	ends, descend := slices.Concat(r.collect(mine)...), true
	for i := 2; i < len(ends); i += 2 {
		descend = descend && r.Compare(ends[i-1], ends[i]) >= 0
	}
	return !slices.Contains(distcore.Gather(r.call, descend), false) // the members must agree even if Compare is no order
}

// mirror returns this member's even share of the reversed whole, and whether s descended. Starts says where each member's slice lies in the whole.
//
// Of two members, the lower works from the front of what it has for the other, and the higher from the back. If all have
// their shares already, each piece thus lands where one has just left, and no memory is needed.
func (r *sorter[T]) mirror(s []T, starts []int, reverse Reverse[T]) (part []T, descended bool) {
	me, size := r.call.Rank(), r.call.Size()
	rest, unfilled, inPlace := make([][]T, size), make([][]T, size), true
	for member, start := range starts {
		inPlace = inPlace && start == r.start(member)
	}
	part = s
	if !inPlace {
		part = r.room(r.start(me+1) - r.start(me))
	}
	descended = true
	for member := range size {
		rest[member] = between(s, r.total-r.start(member+1)-starts[me], r.total-r.start(member)-starts[me])
		unfilled[member] = between(part, r.total-starts[member+1]-r.start(me), r.total-starts[member]-r.start(me))
		descended = descended && r.descendsAt(s, r.total-r.start(member)-starts[me])
	}
	piece := max(pieceSize/max(mem.SizeOf[T](), 1), 1)
	descended = r.mirrorOwn(unfilled[me], rest[me], inPlace, piece, reverse) && descended
	rest[me], unfilled[me] = nil, nil

	in, out, longest := make([][]T, size), make([][]T, size), 0
	for member := range size {
		out[member], longest = make([]T, min(piece, len(rest[member]))), max(longest, len(rest[member]))
	}
	for left := slices.Max(distcore.Gather(r.call, longest)); left > 0; left -= piece {
		for member := range size {
			seam := piece
			if me > member {
				seam = len(rest[member]) - piece
			}
			descended = descended && r.descendsAt(rest[member], seam)
			leaving := take(&rest[member], piece, me < member)
			in[member], out[member] = take(&unfilled[member], piece, me < member), out[member][:len(leaving)]
			descended = reverse(out[member], leaving) && descended
		}
		r.transfer(in, out)
	}
	return slices.Clip(part), descended
}

// mirrorOwn reverses the elements that stay with this member, and reports whether they descended.
func (r *sorter[T]) mirrorOwn(dst, src []T, inPlace bool, piece int, reverse Reverse[T]) bool {
	if !inPlace {
		return reverse(dst, src)
	}
	descended, front := true, make([]T, min(piece, len(src)/2))
	for len(src) > 1 {
		n := min(piece, len(src)/2)
		descended = descended && r.descendsAt(src, n) && r.descendsAt(src, len(src)-n)
		first, last := take(&src, n, true), take(&src, n, false)
		descended = reverse(front[:n], first) && descended
		descended = reverse(first, last) && descended
		copy(last, front)
	}
	return descended
}

// descendsAt reports whether the element at index i, if any, is no greater than the one before.
func (r *sorter[T]) descendsAt(s []T, i int) bool {
	return i <= 0 || i >= len(s) || r.Compare(s[i-1], s[i]) >= 0
}

// between returns the elements of s that lie between two indices, which may be outside it.
func between[T any](s []T, from, to int) []T {
	return s[min(max(from, 0), len(s)):min(max(to, 0), len(s))]
}

// take removes up to n elements from one end of a slice, and returns them.
func take[T any](s *[]T, n int, fromFront bool) (taken []T) {
	n = min(n, len(*s))
	if fromFront {
		taken, *s = (*s)[:n], (*s)[n:]
	} else {
		taken, *s = (*s)[len(*s)-n:], (*s)[:len(*s)-n]
	}
	return taken
}
