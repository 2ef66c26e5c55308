package shmem_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// A startable is a collective on n elements for each member, with a sequential model.
type startable struct {
	name     string
	parts    bool // src has n elements for each member
	start    func(t *shmem.Team, root int, dst, src []int64) *shmem.Request
	blocking func(t *shmem.Team, root int, dst, src []int64)
	model    func(me, root, n int, sources [][]int64) []int64
}

var startables = []startable{{
	name: "StartReduce",
	start: func(t *shmem.Team, _ int, dst, src []int64) *shmem.Request {
		return shmem.StartReduce(t, shmem.OpSum, dst, src)
	},
	blocking: func(t *shmem.Team, _ int, dst, src []int64) { shmem.Reduce(t, shmem.OpSum, dst, src) },
	model: func(_, _, n int, sources [][]int64) []int64 {
		sums := make([]int64, n)
		for _, src := range sources {
			for i, v := range src {
				sums[i] += v
			}
		}
		return sums
	},
}, {
	name:     "StartBroadcast",
	start:    shmem.StartBroadcast[int64],
	blocking: shmem.Broadcast[int64],
	model:    func(_, root, _ int, sources [][]int64) []int64 { return sources[root] },
}, {
	name: "StartFixedCollect",
	start: func(t *shmem.Team, _ int, dst, src []int64) *shmem.Request {
		return shmem.StartFixedCollect(t, dst, src)
	},
	blocking: func(t *shmem.Team, _ int, dst, src []int64) { shmem.FixedCollect(t, dst, src) },
	model:    func(_, _, _ int, sources [][]int64) []int64 { return slices.Concat(sources...) },
}, {
	name:     "StartAllToAll",
	parts:    true,
	start:    func(t *shmem.Team, _ int, dst, src []int64) *shmem.Request { return shmem.StartAllToAll(t, dst, src) },
	blocking: func(t *shmem.Team, _ int, dst, src []int64) { shmem.AllToAll(t, dst, src) },
	model: func(me, _, n int, sources [][]int64) (all []int64) {
		for _, src := range sources {
			all = append(all, src[me*n:][:n]...)
		}
		return all
	},
}, {
	name:     "StartBarrier",
	start:    func(t *shmem.Team, _ int, _, _ []int64) *shmem.Request { return shmem.StartBarrier(t) },
	blocking: func(t *shmem.Team, _ int, _, _ []int64) { t.Barrier() },
	model:    func(_, _, _ int, _ [][]int64) []int64 { return nil },
}}

// operands returns a member's buffers for the call with the given key, and what dst must come to hold. One more element must stay zero.
func (c startable) operands(t *shmem.Team, key, root, n int, inPlace bool) (dst, src, want []int64) {
	length, sources := n, make([][]int64, t.Size())
	if c.parts {
		length *= t.Size()
	}
	for member := range sources {
		sources[member] = noise[int64](length, key, member)
	}
	want, src = c.model(t.Rank(), root, n, sources), slices.Clone(sources[t.Rank()])
	dst = make([]int64, len(want), len(want)+1)
	if inPlace && len(dst) >= len(src) {
		src = dst[:copy(dst, src)]
	}
	return dst, src, append(slices.Clone(want), 0)
}

// mixRequests makes the same random calls on all PEs, each of which closes its requests when it likes.
func mixRequests(t *testing.T, pe *shmem.PE, seed, steps int) {
	world := pe.World()
	uneven := must.Get(world.Split(pe.Rank()%5%2, -pe.Rank()))
	pair := must.Get(world.Split(min(pe.Rank(), pe.Size()-1-pe.Rank()), 0))
	teams := []*shmem.Team{world, world, pe.Host(), uneven, pair}
	shared, own := rand.New(rand.NewPCG(uint64(seed), 0)), randomFor(pe, seed)
	var open []func()
	closeOne := func() {
		i := own.IntN(len(open))
		open[i]()
		open = slices.Delete(open, i, i+1)
	}
	for step := range steps {
		team, c := teams[shared.IntN(len(teams))], startables[shared.IntN(len(startables))]
		n, root := []int{0, 1, 1, 1, 3, 4, 5, 40, 264, 265, 1500, 70000 / pe.Size()}[shared.IntN(12)], shared.IntN(1000)%team.Size()
		dst, src, want := c.operands(team, step, root, n, own.IntN(3) == 0)
		check := func() { equalSlices(t, pe, fmt.Sprint("step ", step, ", ", c.name, " of ", n), dst[:len(want)], want) }
		dawdle(own)
		if shared.IntN(4) == 0 {
			c.blocking(team, root, dst, src)
			check()
		} else {
			request, polls := c.start(team, root, dst, src), own.IntN(4) == 0
			open = append(open, func() {
				for polls && !request.Test() {
					runtime.Gosched()
				}
				request.Wait()
				check()
			})
		}
		for len(open) > 0 && own.IntN(5) < 2 {
			closeOne()
		}
	}
	for len(open) > 0 {
		closeOne()
	}
	uneven.Destroy() // finalizing ends the other
}

func TestRandomMixesOfRequests(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		eachSize(t, []int{1, 3, 4, 8, 17}, func(t *testing.T, size int) {
			tr.run(t, size, func(pe *shmem.PE) { mixRequests(t, pe, size, scaled(1000)/(size+2)) })
		})
	})
	t.Run("a host and a core each", func(t *testing.T) {
		defer withCores(5)()
		withOptions(inprocess.Options{HostOf: func(rank int) int { return rank }}).run(t, 5, func(pe *shmem.PE) { mixRequests(t, pe, 1, scaled(150)) })
	})
	t.Run("a tree with relays", func(t *testing.T) {
		defer withCores(17)()
		runOnOneHost(t, 17, func(pe *shmem.PE) { mixRequests(t, pe, 2, scaled(50)) })
	})
}

// Each PE in turn starts before any other does, and then makes no call until all others have finished.
func TestRequestsNeedNothingButTheStart(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		eachSize(t, []int{2, 5}, func(t *testing.T, size int) {
			var starts, finishes atomic.Int64
			await := func(count *atomic.Int64, goal int) {
				for count.Load() < int64(goal) {
					runtime.Gosched()
				}
			}
			tr.run(t, size, func(pe *shmem.PE) {
				for turn := range 2 * len(startables) * size {
					c, n, isAbsent := startables[turn/size/2], []int{1, 20000}[turn/size%2], turn%size == pe.Rank()
					dst, src, want := c.operands(pe.World(), turn, 0, n, false)
					await(&finishes, turn*size)
					if !isAbsent {
						await(&starts, turn+1)
					}
					request := c.start(pe.World(), 0, dst, src)
					if isAbsent {
						equal(t, pe, "Test before the others start", request.Test(), false)
						starts.Add(1)
						await(&finishes, (turn+1)*size-1)
					}
					request.Wait()
					finishes.Add(1)
					equalSlices(t, pe, c.name, dst[:len(want)], want)
				}
			})
		})
	})
}

func TestStartBarrierCompletesPuts(t *testing.T) {
	oneSided(t, []int{3, 4}, func(t *testing.T, pe *shmem.PE) {
		const turns = 40
		a := alloc[int](pe, turns)
		for turn := range turns {
			a.On(next(pe)).Set(turn, turn+1)
			shmem.StartBarrier(pe.World()).Wait()
			equal(t, pe, "the put to this PE", a.Local()[turn], turn+1)
			equal(t, pe, "the put to another", a.On(previous(pe)).At(turn), turn+1)
		}
	})
}

func TestStartReduceHasTheBitsOfReduce(t *testing.T) {
	oneSided(t, []int{4, 17}, func(t *testing.T, pe *shmem.PE) {
		for _, n := range []int{1, 200, 30000} {
			a, random := alloc[float64](pe, n), randomFor(pe, n)
			for i := range n {
				a.Local()[i] = random.NormFloat64()
			}
			want := make([]float64, n)
			shmem.Reduce(pe.World(), shmem.OpSum, want, a.Local())
			shmem.StartReduce(pe.World(), shmem.OpSum, a.Local(), a.Local()).Wait()
			equalSlices(t, pe, "the sums", a.Local(), want)
		}
	})
}

func TestRequestsThatDiffer(t *testing.T) {
	oneSided(t, []int{2, 4, 17}, func(t *testing.T, pe *shmem.PE) {
		world, v, isOdd := pe.World(), make([]int64, 9000), pe.Rank() == pe.Size()-1
		sum := func() *shmem.Request { return shmem.StartReduce(world, shmem.OpSum, v[:1], v[:1]) }
		for _, c := range []struct {
			usual, odd func() *shmem.Request
			want       string
		}{
			{sum, func() *shmem.Request { return shmem.StartBarrier(world) }, "StartReduce: collective calls differ: Reduce here, Barrier"},
			{sum, func() *shmem.Request { return shmem.StartReduce(world, shmem.OpSum, v, v) }, "StartReduce: lengths differ: 1 elements here, 9000"},
			{sum, func() *shmem.Request { return shmem.StartReduce(world, shmem.OpMax, v[:1], v[:1]) }, "StartReduce: operations differ: sum of int64 here, max of int64"},
			{sum, func() *shmem.Request { return shmem.StartReduce(world, shmem.OpSum, []metres{0}, []metres{0}) }, "StartReduce: element types differ: int64 here, shmem_test.metres"},
			{
				func() *shmem.Request { return shmem.StartBroadcast(world, 0, v[:1], v) },
				func() *shmem.Request { return shmem.StartBroadcast(world, 1, v[:1], v) }, "StartBroadcast: roots differ: 0 here, 1",
			},
		} {
			if isOdd {
				equal(t, pe, "a mismatch", strings.Contains(faultOf(c.odd().Wait), " differ: "), true)
			} else {
				equal(t, pe, "panic", faultOf(c.usual().Wait), fmt.Sprintf("shmem: PE %d: %s on PE %d", pe.Rank(), c.want, pe.Size()-1))
			}
		}
	})
}

func TestMismatchIsFoundWhileAMemberBlocksElsewhere(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) {
		flag, v := allocWith(pe, 0), make([]int, 1+pe.Rank()/2)
		request := shmem.StartReduce(pe.World(), shmem.OpSum, v, v)
		if pe.Rank() == 2 {
			shmem.WaitUntil(flag, 0, shmem.EQ, 2)
		}
		equal(t, pe, "a mismatch", strings.Contains(faultOf(request.Wait), "lengths differ"), true)
		shmem.Inc(flag.On(2), 0)
	})
}

func TestMisuseOfRequests(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) {
		world, v, gone := pe.World(), make([]float64, 4), must.Get(pe.World().Split(0, 0))
		shmem.StartBarrier(gone).Wait()
		gone.Destroy()
		for want, f := range map[string]func(){
			"StartBarrier: the team was destroyed":                                    func() { shmem.StartBarrier(gone) },
			"StartReduce: the operation xor is not defined on float64":                func() { shmem.StartReduce(world, shmem.OpXor, v, v) },
			"StartBroadcast: root 3 is outside a team of 3":                           func() { shmem.StartBroadcast(world, 3, v, v) },
			"StartFixedCollect: dst has 4 elements, and needs 12":                     func() { shmem.StartFixedCollect(world, v, v) },
			"StartAllToAll: src has 4 elements, which 3 members cannot share equally": func() { shmem.StartAllToAll(world, v, v) },
		} {
			equal(t, pe, "panic", faultOf(f), fmt.Sprintf("shmem: PE %d: %s", pe.Rank(), want))
		}
		var none *shmem.Request
		none.Wait()
		equal(t, pe, "Test of nil", none.Test(), true)
	})
}

func TestGoroutinesShareRequests(t *testing.T) {
	oneSided(t, []int{3}, func(t *testing.T, pe *shmem.PE) {
		sums := make([]int, 50)
		requests := make([]*shmem.Request, len(sums))
		for i := range sums {
			requests[i] = shmem.StartReduce(pe.World(), shmem.OpSum, sums[i:], []int{i})
		}
		inGoroutines(2*len(sums), func(i int) {
			requests[i/2].Wait()
			equal(t, pe, "the sum", sums[i/2], i/2*pe.Size())
		})
	})
}

func TestRequestsLeaveNothingBehind(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) {
		var live [2]int64
		for half := range live {
			for range scaled(100) {
				team, v := must.Get(pe.World().Split(0, 0)), []int{1, 1}
				for range 50 {
					first := shmem.StartReduce(team, shmem.OpMax, v[:1], v[:1])
					shmem.StartReduce(team, shmem.OpMax, v[1:], v[1:]).Wait()
					first.Wait()
				}
				team.Destroy()
			}
			pe.Barrier()
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			live[half] = int64(stats.HeapAlloc)
			pe.Barrier()
		}
		slack := int64(256 << 10)
		if *everywhere == "hosts" { // the links' buffers come and go
			slack = 3 << 20
		}
		if grown, goroutines := live[1]-live[0], runtime.NumGoroutine(); grown > slack || goroutines > 100 {
			t.Errorf("the heap grew by %d bytes, and there are %d goroutines", grown, goroutines)
		}
	})
}
