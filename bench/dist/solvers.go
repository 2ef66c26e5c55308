package main

import (
	"math"
	"sync"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/halo"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

const solverSteps = 20

var solverRows = []row{
	{"solver/stencil", "two goroutines", 4e6, func(pe *shmem.PE, items int) (spread, plain func() int) {
		side := int(math.Cbrt(float64(items)))
		return spreadStencil(pe, side), plainStencil(side)
	}},
	{"solver/CG", "two goroutines", 1e6, func(pe *shmem.PE, items int) (spread, plain func() int) {
		side := int(math.Cbrt(float64(items)))
		return spreadCG(pe, side), plainCG(side)
	}},
}

// inHalves has a goroutine take each half of the numbers below n, and adds up what they return.
func inHalves[T int | float64](n int, f func(lo, hi int) T) T {
	var other sync.WaitGroup
	var second T
	other.Go(func() { second = f(n/2, n) })
	first := f(0, n/2)
	other.Wait()
	return first + second
}

// A block is a box of a 3-D array, whose first cell is at start.
type block struct {
	lo, hi, strides []int
	start           int
}

func (b block) eachRow(f func(start, length, z, y int)) {
	for z := b.lo[0]; z < b.hi[0]; z++ {
		for y := b.lo[1]; y < b.hi[1]; y++ {
			f(b.start+(z-b.lo[0])*b.strides[0]+(y-b.lo[1])*b.strides[1], b.hi[2]-b.lo[2], z, y)
		}
	}
}

func (b block) fill(cells []float64) int {
	b.eachRow(func(start, length, z, y int) {
		for i := range length {
			cells[start+i] = float64((z ^ y ^ (b.lo[2] + i)) & 7)
		}
	})
	return 0
}

func (b block) smooth(next, cells []float64) int {
	plane, line := b.strides[0], b.strides[1]
	b.eachRow(func(at, n, _, _ int) {
		out, west, east := next[at:][:n], cells[at-1:][:n], cells[at+1:][:n]
		north, south, up, down := cells[at-line:][:n], cells[at+line:][:n], cells[at-plane:][:n], cells[at+plane:][:n]
		for i := range out {
			out[i] = (west[i] + east[i] + north[i] + south[i] + up[i] + down[i]) * (1.0 / 6)
		}
	})
	return 0
}

func (b block) checksum(cells []float64) (sum int) {
	b.eachRow(func(start, length, _, _ int) {
		for _, cell := range cells[start:][:length] {
			sum += int(math.Float64bits(cell))
		}
	})
	return sum
}

func spreadStencil(pe *shmem.PE, side int) func() int {
	shape := []int{side, side, side}
	now, next := must.Get(halo.NewGrid[float64](pe, shape, 1)), must.Get(halo.NewGrid[float64](pe, shape, 1))
	lo, hi := now.Bounds()
	b := block{lo, hi, now.Strides(), now.Index(lo...)}
	return func() int {
		b.fill(now.Cells())
		for range solverSteps {
			now.Exchange()
			b.smooth(next.Cells(), now.Cells())
			now, next = next, now
		}
		return b.checksum(now.Cells())
	}
}

func plainStencil(side int) func() int {
	line := side + 2
	now, next := make([]float64, line*line*line), make([]float64, line*line*line)
	planes := func(lo, hi int) block {
		return block{[]int{lo, 0, 0}, []int{hi, side, side}, []int{line * line, line}, (lo+1)*line*line + line + 1}
	}
	return func() int {
		inHalves(side, func(lo, hi int) int { return planes(lo, hi).fill(now) })
		for range solverSteps {
			inHalves(side, func(lo, hi int) int { return planes(lo, hi).smooth(next, now) })
			now, next = next, now
		}
		return inHalves(side, func(lo, hi int) int { return planes(lo, hi).checksum(now) })
	}
}

// A system is some rows of a 3-D Poisson problem, and of the vectors that conjugate gradients keep. P also has the other rows that they read.
type system struct {
	starts         []int
	slots          []int32
	values         []float64
	x, r, p, image []float64
}

func newSystem(side, lo, hi int) (s *system, columns []int) {
	s = &system{starts: []int{0}, x: make([]float64, hi-lo), r: make([]float64, hi-lo), image: make([]float64, hi-lo)}
	for row := lo; row < hi; row++ {
		columns, s.values = append(columns, row), append(s.values, 6)
		for _, stride := range []int{1, side, side * side} {
			for _, way := range []int{-1, 1} {
				if at := row/stride%side + way; at >= 0 && at < side {
					columns, s.values = append(columns, row+way*stride), append(s.values, -1)
				}
			}
		}
		s.starts = append(s.starts, len(columns))
	}
	return s, columns
}

// solve returns the first digits of the final residual. Each calls a function on all rows, and adds up what that returns.
// Turn calls one that changes p.
func (s *system) solve(each func(f func(lo, hi int) float64) float64, turn func(f func(lo, hi int) float64)) int {
	squares := each(func(lo, hi int) float64 {
		for i := lo; i < hi; i++ {
			s.x[i], s.r[i], s.p[i] = 0, 1, 0
		}
		return float64(hi - lo)
	})
	for step, kept := 0, 0.0; step < solverSteps; step++ {
		turn(func(lo, hi int) float64 { return s.redirect(lo, hi, kept) })
		length, before := squares/each(s.multiply), squares
		squares = each(func(lo, hi int) float64 { return s.advance(lo, hi, length) })
		kept = squares / before
	}
	return int(1e4 * math.Log(squares))
}

func (s *system) redirect(lo, hi int, kept float64) float64 {
	p := s.p[lo:hi]
	for i, r := range s.r[lo:hi] {
		p[i] = r + kept*p[i]
	}
	return 0
}

func (s *system) multiply(lo, hi int) (dot float64) {
	for i, p := lo, s.p; i < hi; i++ {
		sum, values := 0.0, s.values[s.starts[i]:s.starts[i+1]]
		for k, slot := range s.slots[s.starts[i]:][:len(values)] {
			sum += values[k] * p[slot]
		}
		s.image[i], dot = sum, dot+sum*p[i]
	}
	return dot
}

func (s *system) advance(lo, hi int, length float64) (squares float64) {
	x, r, image := s.x[lo:hi], s.r[lo:hi], s.image[lo:hi]
	for i, p := range s.p[lo:hi] {
		x[i] += length * p
		r[i] -= length * image[i]
		squares += r[i] * r[i]
	}
	return squares
}

func spreadCG(pe *shmem.PE, side int) func() int {
	lo, hi := dist.Block(pe.World(), side*side*side)
	s, columns := newSystem(side, lo, hi)
	plan := must.Get(halo.NewPlan[float64](pe, hi-lo, columns))
	s.p, s.slots = plan.Vector(), plan.Slots()
	each := func(f func(lo, hi int) float64) float64 {
		return shmem.ReduceValue(pe.World(), shmem.OpSum, f(0, hi-lo))
	}
	return func() int {
		return (1 - min(pe.Rank(), 1)) * s.solve(each, func(f func(lo, hi int) float64) {
			f(0, hi-lo)
			plan.Exchange()
		})
	}
}

func plainCG(side int) func() int {
	n := side * side * side
	whole := sync.OnceValue(func() *system { // only PE 0 needs it, and the best round counts
		s, columns := newSystem(side, 0, n)
		s.p = make([]float64, n)
		for _, column := range columns {
			s.slots = append(s.slots, int32(column))
		}
		return s
	})
	each := func(f func(lo, hi int) float64) float64 { return inHalves(n, f) }
	return func() int { return whole().solve(each, func(f func(lo, hi int) float64) { each(f) }) }
}
