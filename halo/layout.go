package halo

import (
	"iter"
	"slices"
)

// An axis is one dimension of a grid, cut into shares of which the first have one cell more than the others.
type axis struct {
	length, shares int
	isPeriodic     bool
}

func (a axis) startOf(share int) int { return a.length/a.shares*share + min(a.length%a.shares, share) }

func (a axis) shareOf(x int) int {
	least, longer := a.length/a.shares, a.length%a.shares
	if x < longer*(least+1) {
		return x / (least + 1)
	}
	return (x - longer) / least
}

// A layout says which PE owns which box of a grid. Ranks count the boxes in row-major order.
type layout []axis

// cut deals the prime factors of pes out to the axes, the largest first, each to the axis whose shares are then the longest.
func (l layout) cut(pes int) {
	var factors []int
	for factor := 2; pes > 1; factor++ {
		for ; pes%factor == 0; pes /= factor {
			factors = append(factors, factor)
		}
	}
	for _, factor := range slices.Backward(factors) {
		best, longest := 0, -1.0
		for d, a := range l {
			side := float64(a.length) / float64(a.shares)
			if d == len(l)-1 && side > 2*float64(factor) { // a face across the last axis lies scattered in memory
				side *= 0.75
			}
			if side > longest {
				best, longest = d, side
			}
		}
		l[best].shares *= factor
	}
}

// boxOf returns the cells that a PE owns.
func (l layout) boxOf(rank int) box {
	b := box{make([]int, len(l)), make([]int, len(l))}
	for d, a := range slices.Backward(l) {
		b.lo[d], b.hi[d] = a.startOf(rank%a.shares), a.startOf(rank%a.shares+1)
		rank /= a.shares
	}
	return b
}

// A part is a box whose cells one PE owns.
type part struct {
	owner int
	box
	home box // the same cells within the grid; it differs from box only past a periodic edge
}

// partsOf cuts a box at the owners' edges, and leaves out what lies past an edge that is not periodic. Each part lasts until the next.
func (l layout) partsOf(whole box) iter.Seq[part] {
	return func(yield func(part) bool) {
		p := part{box: whole.widened(0), home: whole.widened(0)}
		var cutFrom func(d, owner int) bool
		cutFrom = func(d, owner int) bool {
			if d == len(l) {
				p.owner = owner
				return yield(p)
			}
			a, lo, hi := l[d], whole.lo[d], whole.hi[d]
			if !a.isPeriodic || a.length == 0 {
				lo, hi = max(lo, 0), min(hi, a.length)
			}
			for ; lo < hi; lo = p.hi[d] {
				home := (lo%a.length + a.length) % a.length
				share := a.shareOf(home)
				n := min(hi-lo, a.startOf(share+1)-home)
				p.lo[d], p.hi[d], p.home.lo[d], p.home.hi[d] = lo, lo+n, home, home+n
				if !cutFrom(d+1, owner*a.shares+share) {
					return false
				}
			}
			return true
		}
		cutFrom(0, 0)
	}
}
