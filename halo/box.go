package halo

import (
	"math/bits"
	"slices"
)

// A box is the cells from lo up to but not including hi, in each dimension. As an array, it holds them in row-major order.
type box struct{ lo, hi []int }

// widened returns a copy with a rim of so many cells on each side.
func (b box) widened(rim int) box {
	wide := box{slices.Clone(b.lo), slices.Clone(b.hi)}
	for d := range b.lo {
		wide.lo[d] -= rim
		wide.hi[d] += rim
	}
	return wide
}

// mostCells is far above any memory, and keeps sums of coordinates from overflowing.
const mostCells = 1 << 60

// volume returns the number of cells, or mostCells if there are more.
func (b box) volume() int {
	n := uint64(1)
	for d := range b.lo {
		high, low := bits.Mul64(n, uint64(b.hi[d]-b.lo[d]))
		n = min(low, mostCells)
		if high > 0 {
			n = mostCells
		}
	}
	return int(n)
}

func (b box) strides() []int {
	strides, stride := make([]int, len(b.lo)), 1
	for d := len(b.lo) - 1; d >= 0; d-- {
		strides[d] = stride
		stride *= b.hi[d] - b.lo[d]
	}
	return strides
}

// stripesIn returns where a box that is not empty lies in an array. Boxes of one size give stripes that match one for one.
func (b box) stripesIn(array box) []stripe {
	strides, last := array.strides(), len(b.lo)-1
	side := func(d int) int { return b.hi[d] - b.lo[d] }
	first := stripe{stride: side(last), length: side(last), count: 1}
	for d := range b.lo {
		first.start += (b.lo[d] - array.lo[d]) * strides[d]
	}
	stripes := []stripe{first}
	for d := last - 1; d >= 0; d-- {
		if stripes[0].count == 1 {
			stripes[0].stride, stripes[0].count = strides[d], side(d)
			continue
		}
		for step, plane := 1, stripes; step < side(d); step++ {
			for _, s := range plane {
				s.start += step * strides[d]
				stripes = append(stripes, s)
			}
		}
	}
	return stripes
}
