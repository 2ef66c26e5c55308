// Halo times ghost exchanges, under the names that bench/c/petsc.c gives to PETSc's. It prints each row's nanoseconds.
//
//	farside run -n 2 ./bench/halo [PREFIX,...]
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/farside/farside/halo"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// A size names the bytes that each of two PEs receives.
type size struct {
	name  string
	bytes int
}

var sizes = []size{{"1kB", 1e3}, {"10kB", 1e4}, {"100kB", 1e5}, {"1MB", 1e6}, {"10MB", 1e7}, {"100MB", 1e8}}

var grids = []struct {
	size
	shape []int
	width int
}{
	{sizes[0], []int{125, 125}, 1}, {sizes[1], []int{1250, 1250}, 1}, {sizes[2], []int{3125, 3125}, 4},
	{sizes[0], []int{11, 11, 11}, 1}, {sizes[1], []int{35, 35, 35}, 1}, {sizes[2], []int{112, 112, 112}, 1},
	{sizes[3], []int{250, 250, 250}, 2}, {sizes[4], []int{250, 250, 250}, 20},
}

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		for _, g := range grids {
			if name := fmt.Sprintf("grid%dd/%s", len(g.shape), g.name); isPicked(name) {
				timeGrid(pe, name, g.bytes, must.Get(halo.NewGrid[float64](pe, g.shape, g.width)))
			}
		}
		for _, kind := range []string{"band", "sparse"} {
			for _, s := range sizes {
				if name := kind + "/" + s.name; isPicked(name) {
					timePlan(pe, name, s.bytes, kind == "sparse")
				}
			}
		}
		return nil
	})
}

// isPicked leaves out the largest size, unless a prefix names it.
func isPicked(name string) bool {
	prefixes := strings.Split(strings.Join(os.Args[1:], ","), ",")
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return name == prefix || strings.HasPrefix(name, prefix) && !strings.HasSuffix(name, "100MB")
	})
}

func timeGrid(pe *shmem.PE, name string, bytes int, g *halo.Grid[float64]) {
	defer g.Free()
	for i := range g.Cells() {
		g.Cells()[i] = float64(pe.Rank())
	}
	measure(pe, name, bytes, g.Exchange)
	if lo, _ := g.Bounds(); lo[0] > 0 {
		lo[0]--
		check(name, g.Cells()[g.Index(lo...)] < float64(pe.Rank()))
	}
}

// timePlan reads a quarter of the next PE's elements: the first quarter, or one of each four.
func timePlan(pe *shmem.PE, name string, bytes int, isSparse bool) {
	owned, indices := bytes/2, make([]int, bytes/8)
	for i := range indices {
		indices[i] = (pe.Rank()+1)%pe.Size()*owned + i
		if isSparse {
			indices[i] += 3*i + int(uint32(i)*2654435761>>30)
		}
	}
	p := must.Get(halo.NewPlan[float64](pe, owned, indices))
	defer p.Free()
	for i := range owned {
		p.Vector()[i] = float64(pe.Rank()*owned + i)
	}
	measure(pe, name, bytes, p.Exchange)
	for i, slot := range p.Slots() {
		check(name, p.Vector()[slot] == float64(indices[i]))
	}
}

func check(name string, isRight bool) {
	if !isRight {
		panic(name + " has a wrong ghost")
	}
}

func measure(pe *shmem.PE, name string, bytes int, exchange func()) {
	calls, best := min(2e7/bytes+2, 5000), time.Hour
	for range 5 {
		pe.Barrier()
		began := time.Now()
		for range calls {
			exchange()
		}
		pe.Barrier()
		best = min(best, time.Since(began))
	}
	if pe.Rank() == 0 {
		fmt.Printf("%s %.1f\n", name, float64(best)/float64(calls))
	}
}
