package halo_test

import (
	"errors"
	"fmt"
	"regexp"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/halo"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testpes"
	"github.com/farside/farside/shmem"
)

// readingFrom returns a plan in which every PE owns n elements, and the caller reads all those of some PEs.
func readingFrom(pe *shmem.PE, n int, ranks ...int) *halo.Plan[int] {
	var indices []int
	for _, rank := range ranks {
		for i := range n {
			indices = append(indices, rank*n+i)
		}
	}
	return must.Get(halo.NewPlan[int](pe, n, indices))
}

// PE 0 makes no exchange until PE 2, which does not read from it, has finished some.
func TestAnExchangeWaitsOnlyForWhatItReads(t *testing.T) {
	for name, c := range map[string]struct {
		reads [3][]int
		ahead int
	}{
		"apart":   {[3][]int{nil, {2}, {1}}, 20},
		"a chain": {[3][]int{{1}, {0, 2}, {1}}, 1},
		"one way": {[3][]int{{2}, nil, {1}}, 2},
	} {
		for _, n := range []int{3, 5000} {
			t.Run(fmt.Sprint(name, n), func(t *testing.T) {
				job{Size: 3}.run(t, func(pe *shmem.PE) {
					p, gate := readingFrom(pe, n, c.reads[pe.Rank()]...), must.Get(shmem.Alloc[int](pe, 1))
					if pe.Rank() == 0 {
						shmem.WaitUntil(gate, 0, shmem.EQ, 1)
					}
					for range c.ahead {
						p.Exchange()
					}
					if pe.Rank() == 2 {
						shmem.Store(gate.On(0), 0, 1)
					}
				})
			})
		}
	}
}

func TestExchangesAllocateNothing(t *testing.T) {
	const runs = 200
	for _, n := range []int{3, 5000} {
		job{Size: 3}.run(t, func(pe *shmem.PE) {
			p, g := readingFrom(pe, n, []int{1, 0, 0}[pe.Rank()]), must.Get(halo.NewGrid[int](pe, []int{9, n}, 2, true))
			lo, _ := g.Bounds()
			step := func() {
				p.Exchange()
				halo.Fold(p, shmem.OpMax)
				g.Start()
				g.Finish()
				g.Cells()[g.Index(lo[0], lo[1])]++
			}
			if pe.Rank() == 0 {
				expect(testing.AllocsPerRun(runs-1, step), 0)
			}
			for range runs * min(pe.Rank(), 1) {
				step()
			}
		})
	}
}

func TestConstructorsFailOnEveryPE(t *testing.T) {
	grid := func(shape []int, width int, periodic ...bool) func(*shmem.PE) error {
		return func(pe *shmem.PE) error { return errorOf(halo.NewGrid[int](pe, shape, width, periodic...)) }
	}
	for pattern, construct := range map[string]func(*shmem.PE) error{
		`NewGrid: the shape has no dimensions`:                   grid(nil, 1),
		`NewGrid: the shape \[4 -1\] has a negative length`:      grid([]int{4, -1}, 1),
		`NewGrid: the width -1 is negative`:                      grid([]int{4}, -1),
		`NewGrid: periodic has 3 values for 2 dimensions`:        grid([]int{4, 4}, 1, true, true, true),
		`NewGrid: the shape .* has 2\^60 cells or more`:          grid([]int{1 << 40, 1 << 40}, 1),
		`NewGrid: the shape \[4\] with a rim of \d+ has 2\^60.*`: grid([]int{4}, 1<<62),
		`NewGrid: .*memory.*`:                                    grid([]int{1 << 25, 1 << 25}, 1),
		`NewGrid: (on PE 2: )?the arguments differ: type int, shape \[5\], width 1, periodic \[\], but PE 0 has type int, shape \[4\], width 1, periodic \[\]`: func(pe *shmem.PE) error {
			return grid([]int{4 + pe.Rank()/2}, 1)(pe)
		},
		`NewPlan: PE 0 would own -1 elements, .*`: func(pe *shmem.PE) error { return errorOf(halo.NewPlan[int](pe, pe.Rank()-1, nil)) },
		`NewPlan: (on PE 2: )?indices\[1\] is 6, which is outside a vector of length 6`: func(pe *shmem.PE) error {
			return errorOf(halo.NewPlan[int](pe, 2, []int{0, 3 * pe.Rank()}))
		},
		`NewPlan: type string cannot be shared between PEs: .*`: func(pe *shmem.PE) error { return errorOf(halo.NewPlan[string](pe, 1, nil)) },
	} {
		job{Size: 3}.run(t, func(pe *shmem.PE) {
			if err := construct(pe); !regexp.MustCompile(`^shmem: PE \d: halo\.` + pattern + `$`).MatchString(fmt.Sprint(err)) {
				t.Errorf("got %v, want `%s`", err, pattern)
			}
			pe.Barrier()
		})
	}
	job{Size: 2}.run(t, func(pe *shmem.PE) { expect(errors.Is(grid([]int{1 << 50}, 1)(pe), shmem.ErrNoMemory), true) })
}

func errorOf[T any](_ T, err error) error { return err }

func TestMisuse(t *testing.T) {
	type grid = *halo.Grid[float64]
	type plan = *halo.Plan[float64]
	then := func(steps ...func()) {
		for _, step := range steps {
			step()
		}
	}
	for pattern, misuse := range map[string]func(grid, plan){
		`Grid.Finish: called without Start`:                            func(g grid, _ plan) { g.Finish() },
		`Grid.Start: called between Start and Finish`:                  func(g grid, _ plan) { then(g.Start, g.Start) },
		`Plan.Exchange: called between Start and Finish`:               func(_ grid, p plan) { then(p.Start, p.Exchange) },
		`Plan.Fold: called between Start and Finish`:                   func(_ grid, p plan) { then(p.Start, func() { halo.Fold(p, shmem.OpSum) }) },
		`Plan.Fold: the operation xor is not defined on float64`:       func(_ grid, p plan) { halo.Fold(p, shmem.OpXor) },
		`Plan.Exchange: called after Free`:                             func(_ grid, p plan) { then(p.Free, p.Exchange) },
		`Grid.Free: called after Free`:                                 func(g grid, _ plan) { then(g.Free, g.Free) },
		`Grid.Index: 1 coordinates were given for 2 dimensions`:        func(g grid, _ plan) { g.Index(0) },
		`Grid.Index: \[0 5\] is outside this PE's box, from .* of 1`:   func(g grid, _ plan) { g.Index(0, 5) },
		`Grid.Get: the box from \[0\] to \[1\] does not have 2 dim.*`:  func(g grid, _ plan) { g.Get(nil, []int{0}, []int{1}) },
		`Grid.Put: the box .* is not within a grid of shape \[6 4\]`:   func(g grid, _ plan) { g.Put(nil, []int{0, 0}, []int{7, 1}) },
		`Grid.Get: the slice has 3 elements, and the box from.* has 4`: func(g grid, _ plan) { g.Get(make([]float64, 3), []int{0, 0}, []int{2, 2}) },
	} {
		job{Size: 3}.wantFailure(t, `halo\.`+pattern+` \(exchange_test.go:\d+\)`, func(pe *shmem.PE) {
			misuse(must.Get(halo.NewGrid[float64](pe, []int{6, 4}, 1)), must.Get(halo.NewPlan[float64](pe, 1, []int{0})))
		})
	}
}

func TestAPanicGetsPastADeferredFree(t *testing.T) {
	job{Size: 3}.wantFailure(t, `panic: mine \(exchange_test.go:\d+\)`, func(pe *shmem.PE) {
		g := must.Get(halo.NewGrid[int](pe, []int{9}, 1))
		defer g.Free()
		if pe.Rank() == 1 {
			panic("mine")
		}
		g.Exchange()
	})
}

func TestFreeEndsTheWaitsOfNeighbours(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		j, isError := jobs.Draw(rt, "job"), rapid.Bool().Draw(rt, "error")
		j.Size = max(j.Size, 2)
		quitter, n := rapid.IntRange(0, j.Size-1).Draw(rt, "quitter"), rapid.SampledFrom([]int{40000, 1, 3000}).Draw(rt, "length")
		isOneWay := rapid.Bool().Draw(rt, "one way")
		defer testpes.Deadline().Stop()
		err := inprocess.Run(j.Size, j.options(), func(own *core.PE) error {
			pe := mem.Cast[shmem.PE](own)
			neighbours := []int{max(pe.Rank()-1, 0), min(pe.Rank()+1, j.Size-1)}
			if isOneWay {
				neighbours = neighbours[:1]
			}
			p := readingFrom(pe, n, neighbours...)
			defer p.Free()
			for step := range 30 {
				if step == 3 && pe.Rank() == quitter {
					return map[bool]error{true: errors.New("mine")}[isError]
				}
				p.Exchange()
			}
			return nil
		})
		want := map[bool]string{true: `: mine$`, false: `halo.Plan.Exchange: PE \d+ will not take part|collective calls differ`}[isError]
		if !regexp.MustCompile(want).MatchString(fmt.Sprint(err)) {
			rt.Fatalf("got %v, want `%s`", err, want)
		}
	})
}
