package shmem_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// thresholds are the sizes in bytes at which a collective changes its method.
var thresholds = []int{32, 64, 512, 2112, 4 << 10, 8 << 10, 64 << 10, 128 << 10, 256 << 10}

// A plan is one collective call, with every member's input and, from a serial model, its result.
type plan[T any] struct {
	src, want [][]T
	// keeps says which elements of dst the call leaves alone, if it leaves any.
	keeps func(i int) bool
	call  func(team *shmem.Team, dst, src []T)
}

// A collective plans a call among so many members, on about n elements.
type collective[T any] struct {
	name string
	plan func(r *rand.Rand, members, n int) plan[T]
}

func perMember[T any](members int, f func(member int) T) []T {
	all := make([]T, members)
	for member := range all {
		all[member] = f(member)
	}
	return all
}

func inputs[T any](r *rand.Rand, members, n int) [][]T {
	return perMember(members, func(int) []T { return noise[T](n, r.Int()) })
}

func unevenInputs[T any](r *rand.Rand, members, n int) [][]T {
	return perMember(members, func(int) []T { return noise[T]([]int{0, n, n, r.IntN(n + 1)}[r.IntN(4)], r.Int()) })
}

func toAll[T any](members int, result []T) [][]T { return slices.Repeat([][]T{result}, members) }

func concatenating[T any](src [][]T, call func(team *shmem.Team, dst, src []T)) plan[T] {
	return plan[T]{src: src, want: toAll(len(src), slices.Concat(src...)), call: call}
}

// fill copies a call's result to dst, which the model has made just long enough.
func fill[T any](dst, result []T) {
	copy(dst, result)
	if len(dst) != len(result) {
		panic(fmt.Sprintf("got %d elements, want %d", len(result), len(dst)))
	}
}

func collectives[T any]() []collective[T] {
	return []collective[T]{
		{"Broadcast", func(r *rand.Rand, members, n int) plan[T] {
			root, src := r.IntN(members), make([][]T, members)
			src[root] = noise[T](n+r.IntN(2), r.Int())
			return plan[T]{src: src, want: toAll(members, src[root][:n]), call: func(team *shmem.Team, dst, src []T) {
				shmem.Broadcast(team, root, dst, src)
			}}
		}},
		{"Gather", func(r *rand.Rand, members, _ int) plan[T] {
			return concatenating(inputs[T](r, members, 1), func(team *shmem.Team, dst, src []T) { fill(dst, shmem.Gather(team, src[0])) })
		}},
		{"FixedCollect", func(r *rand.Rand, members, n int) plan[T] {
			return concatenating(inputs[T](r, members, n), shmem.FixedCollect[T])
		}},
		{"Collect", func(r *rand.Rand, members, n int) plan[T] {
			return concatenating(unevenInputs[T](r, members, n), func(team *shmem.Team, dst, src []T) { fill(dst, shmem.Collect(team, src)) })
		}},
		{"CollectInto", func(r *rand.Rand, members, n int) plan[T] {
			return concatenating(unevenInputs[T](r, members, n), func(team *shmem.Team, dst, src []T) {
				roomy := dst[:len(dst)+1]
				fill(dst, roomy[:shmem.CollectInto(team, roomy, src)])
			})
		}},
		{"AllToAll", func(r *rand.Rand, members, n int) plan[T] {
			src := inputs[T](r, members, n*members)
			return plan[T]{src: src, call: shmem.AllToAll[T], want: perMember(members, func(to int) []T {
				return slices.Concat(perMember(members, func(from int) []T { return src[from][to*n:][:n] })...)
			})}
		}},
		{"AllToAllStrided", planStridedAllToAll[T]},
		{"Exchange", planExchange(shmem.Exchange[T])},
		{"ExchangeInto", planExchange(exchangeIntoUsed[T])},
		{"ReduceFunc", func(r *rand.Rand, members, n int) plan[T] {
			src := inputs[T](r, members, n)
			return plan[T]{src: src, want: toAll(members, prefixes(src, compose[T])[members-1]), call: func(team *shmem.Team, dst, src []T) {
				shmem.ReduceFunc(team, compose[T], dst, src)
			}}
		}},
	}
}

func planStridedAllToAll[T any](r *rand.Rand, members, n int) plan[T] {
	n = min(n, 300) // it is AllToAll between two copies
	dstStride, srcStride := 1+r.IntN(3), 1+r.IntN(3)
	reach := func(stride int) int { return max((n*members-1)*stride+1, 0) }
	src := inputs[T](r, members, reach(srcStride))
	return plan[T]{
		src: src,
		want: perMember(members, func(to int) []T {
			dst := make([]T, reach(dstStride))
			for i := range n * members {
				dst[i*dstStride] = src[i/n][(to*n+i%n)*srcStride]
			}
			return dst
		}),
		keeps: func(i int) bool { return i%dstStride != 0 },
		call:  func(team *shmem.Team, dst, src []T) { shmem.AllToAllStrided(team, dst, dstStride, src, srcStride, n) },
	}
}

// exchangeIntoUsed gives ExchangeInto slices of several lengths and capacities.
func exchangeIntoUsed[T any](team *shmem.Team, out [][]T) [][]T {
	in := perMember(len(out), func(member int) []T { return make([]T, member, member*40) })
	shmem.ExchangeInto(team, in, out)
	return in
}

func planExchange[T any](exchange func(*shmem.Team, [][]T) [][]T) func(r *rand.Rand, members, n int) plan[T] {
	return func(r *rand.Rand, members, n int) plan[T] { return planParcels(r, members, n, exchange) }
}

func planParcels[T any](r *rand.Rand, members, n int, exchange func(*shmem.Team, [][]T) [][]T) plan[T] {
	parcels := perMember(members, func(int) [][]T { return unevenInputs[T](r, members, n) })
	return plan[T]{
		src: perMember(members, func(from int) []T { return slices.Concat(parcels[from]...) }),
		want: perMember(members, func(to int) []T {
			return slices.Concat(perMember(members, func(from int) []T { return parcels[from][to] })...)
		}),
		call: func(team *shmem.Team, dst, src []T) {
			out := make([][]T, members)
			for to, parcel := range parcels[team.Rank()] {
				out[to], src = src[:len(parcel)], src[len(parcel):]
			}
			for from, parcel := range exchange(team, out) {
				n := len(parcels[from][team.Rank()])
				fill(dst[:n], parcel)
				dst = dst[n:]
			}
		},
	}
}

// compose is associative but not commutative. It reads an element's first and
// last bytes as maps x → ax+b modulo 16, and keeps the rest of the left operand.
func compose[T any](left, right T) T {
	f, g := mem.BytesOf(&left), mem.BytesOf(&right)
	for i := 0; i < len(f); i += max(len(f)-1, 1) {
		f[i] = (f[i]>>4|1)*(g[i]>>4|1)<<4 | ((g[i]>>4|1)*f[i]+g[i])&15
	}
	return left
}

// prefixes returns the inclusive scan of the members' inputs.
func prefixes[T any](src [][]T, f func(a, b T) T) [][]T {
	results := [][]T{src[0]}
	for member, operand := range src[1:] {
		results = append(results, perMember(len(operand), func(i int) T { return f(results[member][i], operand[i]) }))
	}
	return results
}

func reductions[T shmem.Number](op shmem.Op, f func(a, b T) T, input func(*rand.Rand, int, int) [][]T) []collective[T] {
	of := func(name string, call func(*shmem.Team, shmem.Op, []T, []T), pick func(scan [][]T) [][]T) collective[T] {
		return collective[T]{name + " with " + op.String(), func(r *rand.Rand, members, n int) plan[T] {
			src := input(r, members, n)
			return plan[T]{src: src, want: pick(prefixes(src, f)), call: func(team *shmem.Team, dst, src []T) { call(team, op, dst, src) }}
		}}
	}
	return []collective[T]{
		of("Reduce", shmem.Reduce[T], func(scan [][]T) [][]T { return toAll(len(scan), scan[len(scan)-1]) }),
		of("InclusiveScan", shmem.InclusiveScan[T], func(scan [][]T) [][]T { return scan }),
		of("ExclusiveScan", shmem.ExclusiveScan[T], func(scan [][]T) [][]T { return append([][]T{make([]T, len(scan[0]))}, scan...) }),
	}
}

func sum[T shmem.Number](a, b T) T { return a + b }

func withSums[T integer]() []collective[T] {
	return append(collectives[T](), reductions(shmem.OpSum, sum[T], inputs[T])...)
}

// A placing says where members keep their slices.
type placing int

const (
	private placing = iota
	symmetric
	mixed
)

// A step is a plan, and a seed from which each member lays out its slices.
type step[T any] struct {
	plan[T]
	name    string
	placing placing
	seed    uint64
}

func newStep[T any](c collective[T], members, n int, p placing, seed uint64) step[T] {
	name := fmt.Sprintf("%s of %d elements, placing %d, seed %d", c.name, n, p, seed)
	return step[T]{c.plan(rand.New(rand.NewPCG(seed, 0)), members, n), name, p, seed}
}

// room returns how many elements hold a member's src and dst, with guards around both.
func (s step[T]) room(member int) int { return len(s.src[member]) + len(s.want[member]) + 3 }

func roomFor[T any](steps []step[T]) (n int) {
	for _, s := range steps {
		for member := range s.src {
			n = max(n, s.room(member))
		}
	}
	return n
}

// perform makes the call, and checks that dst has the result and that nothing else changed.
func (s step[T]) perform(team *shmem.Team, heap []T, check func(what string, got, want []T)) {
	me := team.Rank()
	r := rand.New(rand.NewPCG(s.seed, uint64(me+1)))
	input, result := s.src[me], s.want[me]
	spaces := [][]T{private: noise[T](s.room(me)), symmetric: heap[:s.room(me)]}
	copy(spaces[symmetric], spaces[private])
	dstIn, srcIn := s.placing, s.placing
	if s.placing == mixed {
		dstIn, srcIn = placing(r.IntN(2)), placing(r.IntN(2))
	}
	dstAt, srcAt := 1, len(result)+2
	switch r.IntN(8) {
	case 0, 1:
		srcAt = dstAt
	case 2: // where FixedCollect would store it
		srcAt = dstAt + min(me*len(input), len(result))
	case 3:
		srcAt = dstAt + r.IntN(len(result)+1)
	case 4:
		srcAt, dstAt = 1, 1+r.IntN(len(input)+1)
	}
	dst, src := spaces[dstIn][dstAt:][:len(result)], spaces[srcIn][srcAt:][:len(input)]
	copy(src, input)

	want := [][]T{slices.Clone(spaces[private]), slices.Clone(spaces[symmetric])}
	copy(want[dstIn][dstAt:], result)
	for i := 0; s.keeps != nil && i < len(dst); i++ {
		if s.keeps(i) {
			want[dstIn][dstAt+i] = dst[i]
		}
	}
	s.call(team, dst, src)
	for in := range spaces {
		check(fmt.Sprintf("%s, dst at %d, src at %d", s.name, dstAt, srcAt), spaces[in], want[in])
	}
}

// performAll runs the steps back to back. All PEs call it, those outside the team with nil.
func performAll[T comparable](t testing.TB, pe *shmem.PE, team *shmem.Team, steps []step[T]) {
	heap, random := alloc[T](pe, roomFor(steps)), randomFor(pe, 0)
	for i := 0; team != nil && i < len(steps); i++ {
		dawdle(random)
		steps[i].perform(team, heap.Local(), func(what string, got, want []T) { equalSlices(t, pe, what, got, want) })
	}
	heap.Free()
}

func TestCollectivesAroundEachThreshold(t *testing.T) {
	for _, job := range []struct{ size, cores, upTo int }{
		{1, 1, 128 << 10}, {2, 2, 128 << 10}, {3, 3, 8 << 10}, {3, 2, 64 << 10}, {8, 2, 512}, {16, 2, 512}, {17, 17, 512}, {65, 2, 96},
	} {
		if job.size > 17 && *everywhere == "hosts" {
			continue // each job would open over a thousand links
		}
		t.Run(fmt.Sprintf("%dPEs%dCores", job.size, job.cores), func(t *testing.T) {
			defer withCores(job.cores)()
			lengths := []int{0, 1}
			for _, bytes := range append(thresholds, 8<<10/job.size) {
				if bytes <= job.upTo || bytes == 8<<10/job.size {
					lengths = append(lengths, bytes/8-1, bytes/8, bytes/8+1)
				}
			}
			for _, c := range withSums[int64]() {
				var steps []step[int64]
				for i, n := range lengths {
					for p := range mixed + 1 {
						// Large teams and short runs take the placings in turn.
						if job.size < 8 && !testing.Short() || p == placing((i+i/3)%3) {
							steps = append(steps, newStep(c, job.size, n, p, uint64(len(steps))))
						}
					}
				}
				run(t, job.size, func(pe *shmem.PE) { performAll(t, pe, pe.World(), steps) })
			}
		})
	}
}

// These teams have trees of two and three levels. They reduce 2,120 bytes, or one wide element, in sections, of which the last has one member.
func TestReductionsInLargeTeams(t *testing.T) {
	for _, job := range []struct{ size, cores int }{{17, 17}, {17, 2}, {81, 81}, {81, 2}, {257, 257}} {
		// Over hosts, the largest would open over a thousand links.
		if job.size > 81 && (testing.Short() || *everywhere == "hosts") {
			continue
		}
		t.Run(fmt.Sprintf("%dPEs%dCores", job.size, job.cores), func(t *testing.T) {
			defer withCores(job.cores)()
			narrow, wide := reducingSteps(withSums[int64](), job.size, 1, 5, 264, 265), reducingSteps(collectives[[2200]byte](), job.size, 1)
			run(t, job.size, func(pe *shmem.PE) {
				performAll(t, pe, pe.World(), narrow)
				performAll(t, pe, pe.World(), wide)
			})
		})
	}
}

func reducingSteps[T any](all []collective[T], members int, lengths ...int) (steps []step[T]) {
	for _, c := range all {
		for _, n := range lengths {
			if strings.Contains(c.name, "Reduce") || strings.Contains(c.name, "Scan") {
				steps = append(steps, newStep(c, members, n, placing(len(steps)%3), uint64(len(steps))))
			}
		}
	}
	return steps
}

func TestCollectivesMatchAModel(t *testing.T) {
	t.Run("uint8", matchModel(withSums[uint8]()))
	t.Run("int32", matchModel(withSums[int32]()))
	t.Run("odd", matchModel(collectives[[7]byte]()))
	t.Run("wide", matchModel(collectives[[25]uint32]()))
	t.Run("empty", matchModel(collectives[struct{}]()))
}

func matchModel[T comparable](all []collective[T]) func(*testing.T) {
	return func(t *testing.T) {
		rapid.Check(t, func(rt *rapid.T) {
			size := rapid.SampledFrom([]int{2, 3, 4, 5, 1, 7, 10, 17}).Draw(rt, "PEs")
			defer withCores(rapid.SampledFrom([]int{size, 2}).Draw(rt, "cores"))()
			split := triplets(size).Draw(rt, "split")
			steps := make([]step[T], rapid.IntRange(1, 6).Draw(rt, "steps"))
			for i := range steps {
				c := all[rapid.Uint64().Draw(rt, "collective")%uint64(len(all))]
				bytes := rapid.SampledFrom(thresholds).Draw(rt, "threshold")
				n := min(bytes, 600<<10/split.size/split.size) / max(mem.SizeOf[T](), 1)
				n = rapid.OneOf(rapid.IntRange(max(n-2, 0), n+2), rapid.IntRange(0, n)).Draw(rt, "length")
				p := rapid.SampledFrom([]placing{mixed, symmetric, private}).Draw(rt, "placing")
				steps[i] = newStep(c, split.size, n, p, rapid.Uint64().Draw(rt, "seed"))
			}
			run(property{t, rt}, size, func(pe *shmem.PE) {
				performAll(property{t, rt}, pe, must.Get(split.of(pe.World())), steps)
			})
		})
	}
}

func TestCollectivesOnElementsLargerThanAChunk(t *testing.T) {
	type huge [128<<10 + 3]byte
	for _, c := range collectives[huge]() {
		var steps []step[huge]
		for p := range mixed + 1 {
			steps = append(steps, newStep(c, 3, 1+int(p)%2, p, uint64(p)))
		}
		run(t, 3, func(pe *shmem.PE) { performAll(t, pe, pe.World(), steps) })
	}
}

func randomSteps(members, count int, seed uint64) []step[int64] {
	all, r := withSums[int64](), rand.New(rand.NewPCG(seed, 0))
	return perMember(count, func(int) step[int64] {
		return newStep(all[r.IntN(len(all))], members, r.IntN(1<<r.IntN(9)), placing(r.IntN(3)), r.Uint64())
	})
}

func TestMixedCollectivesBackToBack(t *testing.T) {
	eachSize(t, []int{2, 3, 11}, func(t *testing.T, size int) {
		steps := randomSteps(size, scaled(8000)/size, 1)
		run(t, size, func(pe *shmem.PE) { performAll(t, pe, pe.World(), steps) })
	})
}

func TestGoroutinesRunCollectivesOnDifferentTeams(t *testing.T) {
	const size, goroutines = 3, 6
	steps := perMember(goroutines, func(g int) []step[int64] { return randomSteps(size, scaled(150), uint64(g)) })
	run(t, size, func(pe *shmem.PE) {
		teams := perMember(goroutines, func(g int) *shmem.Team {
			if g == 0 && pe.Host().Size() == size {
				return pe.Host()
			}
			return must.Get(pe.World().SplitStrided(g%2*(size-1), 1-g%2*2, size))
		})
		heaps := perMember(goroutines, func(g int) []int64 { return alloc[int64](pe, roomFor(steps[g])).Local() })
		inGoroutines(goroutines+1, func(g int) {
			if g == goroutines { // the heap grows meanwhile
				for i := range 20 {
					alloc[byte](pe, i<<15)
				}
				return
			}
			for _, s := range steps[g] {
				s.perform(teams[g], heaps[g], func(what string, got, want []int64) { equalSlices(t, pe, what, got, want) })
				must.Get(teams[g].SplitStrided(0, 1, 2)).Destroy()
			}
		})
	})
}

func TestBarriersHoldEveryoneBack(t *testing.T) {
	oneSided(t, []int{1, 2, 7, 16, 17, 64, 65, 73}, func(t *testing.T, pe *shmem.PE) {
		arrivals, random := alloc[int](pe, 1).On(0), randomFor(pe, 0)
		barriers := []func(){pe.Barrier, pe.World().Barrier, func() { pe.Quiet(); pe.World().Sync() }}
		if pe.Host().Size() == pe.Size() {
			barriers = append(barriers, pe.Host().Barrier)
		}
		for round := 1; round <= 8+scaled(1000)/pe.Size(); round++ {
			dawdle(random)
			shmem.Inc(arrivals, 0)
			barriers[round%len(barriers)]()
			if got := shmem.Load(arrivals, 0); got < round*pe.Size() || got >= (round+1)*pe.Size() {
				t.Fatalf("PE %d: %d arrivals after barrier %d", pe.Rank(), got, round)
			}
		}
	})
}

func TestExchangeIntoReusesMemory(t *testing.T) {
	run(t, 2, func(pe *shmem.PE) {
		in, me := make([][]int, 2), pe.Rank()
		shmem.ExchangeInto(pe.World(), in, [][]int{{1, 2, 3}, {1, 2, 3}})
		before := &in[1][0]
		shmem.ExchangeInto(pe.World(), in, [][]int{make([]int, me), slices.Repeat([]int{7}, 2*me)})
		equalSlices(t, pe, "from PE 0", in[0], nil)
		equalSlices(t, pe, "from PE 1", in[1], [][]int{{0}, {7, 7}}[me])
		equal(t, pe, "memory", &in[1][0], before)
	})
}
