package halo_test

import (
	"iter"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/halo"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// coordinates goes through a box and a rim round it, in row-major order.
func coordinates(lo, hi []int, rim int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		at := make([]int, len(lo))
		var from func(d int) bool
		from = func(d int) bool {
			if d == len(at) {
				return yield(at)
			}
			for at[d] = lo[d] - rim; at[d] < hi[d]+rim; at[d]++ {
				if !from(d + 1) {
					return false
				}
			}
			return true
		}
		from(0)
	}
}

type space struct {
	Shape    []int
	Width    int
	Periodic []bool
}

var spaces = rapid.Custom(func(t *rapid.T) (s space) {
	dimensions := rapid.IntRange(1, 4).Draw(t, "dimensions")
	s.Shape = rapid.SliceOfN(rapid.IntRange(0, []int{40, 14, 7, 3}[dimensions-1]), dimensions, dimensions).Draw(t, "shape")
	s.Width = rapid.SampledFrom([]int{1, 2, 3, 0}).Draw(t, "width")
	if rapid.IntRange(0, 5).Draw(t, "large") == 5 { // enough to land
		s.Shape, s.Width = rapid.SampledFrom([][]int{{150, 150}, {90, 140}}).Draw(t, "large shape"), 18
	}
	s.Periodic = rapid.SliceOfN(rapid.Bool(), len(s.Shape), len(s.Shape)).Draw(t, "periodic")
	return s
})

// number returns a cell's place in the whole grid, or -1 if there is none.
func (s space) number(at []int) (n int) {
	for d, x := range at {
		if s.Periodic[d] && s.Shape[d] > 0 {
			x = (x%s.Shape[d] + s.Shape[d]) % s.Shape[d]
		}
		if x < 0 || x >= s.Shape[d] {
			return -1
		}
		n = n*s.Shape[d] + x
	}
	return n
}

func TestGridsMatchAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j, s := jobs.Draw(t, "job"), spaces.Draw(t, "space")
		j.run(t, func(pe *shmem.PE) {
			g := must.Get(halo.NewGrid[int](pe, s.Shape, s.Width, s.Periodic...))
			defer g.Free()
			lo, hi := g.Bounds()
			cells, own := g.Cells(), j.random(pe.Rank())
			numbers, isOwned := make([]int, 0, len(cells)), make([]bool, len(cells))
			for at := range coordinates(lo, hi, s.Width) {
				expect(g.Index(at...), len(numbers), "Index", at)
				numbers = append(numbers, s.number(at))
			}
			expect(len(cells), len(numbers))
			for at := range coordinates(lo, hi, 0) {
				isOwned[g.Index(at...)] = true
			}
			fill := func(value func(number int) int) {
				for i := range cells {
					if isOwned[i] {
						cells[i] = value(numbers[i])
					}
				}
			}
			for step := range 6 {
				fill(func(number int) int { return 10*number + step + 1 })
				exchangeSomehow(g, own, func() { fill(func(int) int { return 0 }) })
				for i, number := range numbers {
					want := 10*number + step + 1
					if isOwned[i] || number < 0 {
						want = 0
					}
					expect(cells[i], want, "step", step, "cell", i)
				}
			}
		})
	})
}

func TestGetAndPutMatchAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j, s := jobs.Draw(t, "job"), spaces.Draw(t, "space")
		j.run(t, func(pe *shmem.PE) {
			g := must.Get(halo.NewGrid[int32](pe, s.Shape, s.Width, s.Periodic...))
			defer g.Free()
			model, r := map[int]int32{}, j.random(-1)
			anyBox := func() (lo, hi []int) {
				for d, length := range s.Shape {
					start := r.IntN(length + 1)
					end := start + r.IntN(length+1-start)
					if s.Periodic[d] {
						start, end = start-length/2, start-length/2+r.IntN(length+1)
					}
					lo, hi = append(lo, start), append(hi, end)
				}
				return lo, hi
			}
			for step := range 4 {
				lo, hi := anyBox()
				var values, want []int32
				for at := range coordinates(lo, hi, 0) {
					values = append(values, r.Int32())
					model[s.number(at)] = values[len(values)-1]
				}
				if step%pe.Size() == pe.Rank() {
					g.Put(values, lo, hi)
				}
				pe.Barrier()
				lo, hi = g.Bounds()
				for at := range coordinates(lo, hi, 0) {
					expect(g.Cells()[g.Index(at...)], model[s.number(at)], at)
				}
				lo, hi = anyBox()
				for at := range coordinates(lo, hi, 0) {
					want = append(want, model[s.number(at)])
				}
				got := make([]int32, len(want))
				g.Get(got, lo, hi)
				expect(slices.Equal(got, want), true, "Get", lo, hi)
				pe.Barrier()
			}
		})
	})
}

func TestBoxesAreNearToCubes(t *testing.T) {
	for _, c := range []struct {
		pes         int
		shape, want []int
	}{
		{2, []int{100, 101}, []int{50, 101}},
		{4, []int{100, 100}, []int{50, 50}},
		{8, []int{40, 40, 40}, []int{20, 20, 20}},
		{6, []int{10, 600}, []int{10, 100}},
		{3, []int{1, 3}, []int{1, 1}},
	} {
		job{Size: c.pes}.run(t, func(pe *shmem.PE) {
			lo, hi := must.Get(halo.NewGrid[byte](pe, c.shape, 1)).Bounds()
			for d := range lo {
				expect(hi[d]-lo[d], c.want[d], c)
			}
		})
	}
}
