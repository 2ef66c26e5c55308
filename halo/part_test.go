package halo_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/halo"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// savedCells returns what a grid's Cells hold if each cell is its row-major index. Past an edge that is not periodic they hold -1, and so do all ghosts unless hasGhosts.
func savedCells(g *halo.Grid[int], width int, isPeriodic, hasGhosts bool) []int {
	cells, shape, strides := make([]int, len(g.Cells())), g.Shape(), g.Strides()
	lo, hi := g.Bounds()
	for place := range cells {
		for d, n := range shape {
			x := lo[d] - width + place/strides[d]%(hi[d]-lo[d]+2*width)
			if n == 0 || !hasGhosts && (x < lo[d] || x >= hi[d]) || !isPeriodic && (x < 0 || x >= n) {
				cells[place] = -1
				break
			}
			cells[place] = cells[place]*n + (x%n+n)%n
		}
	}
	return cells
}

// gridLoads saves a grid in one job, and loads it in another, also as one flat array.
func gridLoads(t *testing.T, path string, shape []int, saver, loader job, widths []int, isPeriodic bool) {
	saver.run(t, func(pe *shmem.PE) {
		g := must.Get(halo.NewGrid[int](pe, shape, widths[0]))
		copy(g.Cells(), savedCells(g, widths[0], false, false))
		must.Do(dist.Save(pe.World(), path, g))
	})
	loader.run(t, func(pe *shmem.PE) {
		g := must.Get(halo.NewGrid[int](pe, shape, widths[1], isPeriodic))
		copy(g.Cells(), slices.Repeat([]int{-1}, len(g.Cells())))
		must.Do(dist.Load(pe.World(), path, g))
		expect(slices.Equal(g.Cells(), savedCells(g, widths[1], isPeriodic, true)), true, "the cells")

		n := 1
		for _, length := range shape {
			n *= length
		}
		lo, hi := dist.Block(pe.World(), n)
		flat := make([]int, hi-lo)
		must.Do(dist.Load(pe.World(), path, dist.Share(flat, shape...)))
		for i, v := range flat {
			expect(v, lo+i, "the order in the file")
		}
	})
}

func TestGridLoadsAtAnySize(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	gridLoads(t, path, []int{41, 101, 103}, job{Size: 3, Hosts: 2}, job{Size: 2}, []int{1, 2}, true) // a share has several chunks
	for i, shape := range [][]int{{1}, {13}, {0, 3}, {2, 1}, {7, 5}, {1, 9}, {12, 12}, {3, 5, 7}, {8, 1, 2}, {2, 3, 4, 5}} {
		gridLoads(t, path, shape, jobs.Example(2*i), jobs.Example(2*i+1), []int{i % 3, (i + 1) % 3}, i%2 == 1)
	}
}

func TestPlanLoadsWithAnySplit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	for _, n := range []int{0, 1, 2, 7, 20, 50, 1000} {
		withPlan := func(j job, body func(*shmem.PE, *halo.Plan[int], []int)) {
			cuts := slices.Sorted(slices.Values(append(rapid.SliceOfN(rapid.IntRange(0, n), j.Size-1, j.Size-1).Example(n), 0, n)))
			j.run(t, func(pe *shmem.PE) {
				indices := j.random(pe.Rank()).Perm(n)[:n/2]
				body(pe, must.Get(halo.NewPlan[int](pe, cuts[pe.Rank()+1]-cuts[pe.Rank()], indices)), indices)
			})
		}
		withPlan(jobs.Example(n), func(pe *shmem.PE, p *halo.Plan[int], _ []int) {
			lo, _ := p.Bounds()
			for i := range p.Owned() {
				p.Owned()[i] = 100 + lo + i
			}
			must.Do(dist.Save(pe.World(), path, p))
		})
		withPlan(jobs.Example(n+100), func(pe *shmem.PE, p *halo.Plan[int], indices []int) {
			must.Do(dist.Load(pe.World(), path, p))
			lo, _ := p.Bounds()
			for i, v := range p.Owned() {
				expect(v, 100+lo+i, "an owned element")
			}
			for i, slot := range p.Slots() {
				expect(p.Vector()[slot], 100+indices[i], "a slot")
			}
		})
	}
}

func TestLoadRefusesAnotherShape(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	job{Size: 3, Hosts: 2}.run(t, func(pe *shmem.PE) {
		refuses := func(t *shmem.Team, part dist.Part, cause string) {
			err := dist.Load(t, path, part)
			expect(err != nil && strings.Contains(err.Error(), cause), true, err)
		}
		must.Do(dist.Save(pe.World(), path, must.Get(halo.NewGrid[int](pe, []int{4, 6}, 1))))
		other := must.Get(halo.NewGrid[int](pe, []int{6, 4}, 1))
		want := savedCells(other, 1, false, false)
		copy(other.Cells(), want)
		refuses(pe.World(), other, `part 1 is "array of 4x6 int" in the file, but "array of 6x4 int" here`)
		refuses(pe.World(), must.Get(halo.NewPlan[int](pe, 8, nil)), `but "array of 24 int" here`)
		refuses(pe.Host(), other, "the team must be the world")
		expect(slices.Equal(other.Cells(), want), true, "the cells")
	})
	job{Size: 1}.wantFailure(t, "halo.Grid.Stored: called between Start and Finish.*", func(pe *shmem.PE) {
		g := must.Get(halo.NewGrid[int](pe, []int{4, 6}, 1))
		g.Start()
		must.Do(dist.Load(pe.World(), path, g))
	})
}
