package main

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

const wordsPerPE = 10_000

func randomIndices(pe *shmem.PE, items int) []int {
	return generate(items, func(r *rand.Rand, _ int) int { return r.IntN(wordsPerPE * pe.Size()) })
}

func weigh(counts []int) (sum int) {
	for _, n := range counts {
		sum += n * n
	}
	return sum
}

func plainHistogram(pe *shmem.PE, all []int) func() int {
	return func() int {
		counts := make([]int, wordsPerPE*pe.Size())
		for _, i := range all {
			counts[i]++
		}
		return weigh(counts)
	}
}

// gathering checks only some results, so that the check takes no time.
func gathering(pe *shmem.PE, items int, gather func(a *upc.Array[int], dst, indices []int)) (spread, plain func() int) {
	all, a := randomIndices(pe, items), must.Get(upc.Alloc[int](pe, wordsPerPE*pe.Size(), upc.Blocked))
	for i, element := range a.Owned() {
		*element = i
	}
	whole, dst := generate(a.Len(), func(_ *rand.Rand, i int) int { return i }), make([]int, items)
	return func() int {
			gather(a, shareOf(pe, dst), shareOf(pe, all))
			return shareOf(pe, dst)[0]
		}, func() (sum int) {
			for k, i := range all {
				dst[k] = whole[i]
			}
			for rank := range pe.Size() {
				sum += dst[items*rank/pe.Size()]
			}
			return sum
		}
}

// sending stands beside appending to a slice, which is the least that a message could cost.
func sending[T any](item func(*rand.Rand, int) T, size func(T) int) func(*shmem.PE, int) (spread, plain func() int) {
	return func(pe *shmem.PE, items int) (spread, plain func() int) {
		some, total := generate(64, item), 0
		handle := func(_ int, batch []T) {
			for _, v := range batch {
				total += size(v)
			}
		}
		m := must.Get(dist.NewMailbox(pe, handle))
		return func() int {
				total = 0
				for i, to := pe.Rank(), 0; i < items; i += pe.Size() {
					m.Send(to, some[i%64])
					if to == 0 {
						to = pe.Size()
					}
					to--
				}
				dist.Wait(pe)
				return total
			}, func() int {
				total = 0
				for i := range items {
					handle(0, some[i%64:][:1])
				}
				return total
			}
	}
}

type record struct {
	key  int64
	name string
	tag  [8]byte
}

var messageRows = []row{
	{"histogram/Mailbox", "one core", 1e7, func(pe *shmem.PE, items int) (spread, plain func() int) {
		all, counts := randomIndices(pe, items), make([]int, wordsPerPE)
		m := must.Get(dist.NewMailbox(pe, func(_ int, places []int) {
			for _, i := range places {
				counts[i]++
			}
		}))
		return func() int {
			clear(counts)
			for _, i := range shareOf(pe, all) {
				m.Send(i/wordsPerPE, i%wordsPerPE)
			}
			dist.Wait(pe)
			return weigh(counts)
		}, plainHistogram(pe, all)
	}},
	{"histogram/Update", "one core", 1e7, func(pe *shmem.PE, items int) (spread, plain func() int) {
		all, a := randomIndices(pe, items), must.Get(upc.Alloc[int](pe, wordsPerPE*pe.Size(), 1))
		return func() int {
			clear(a.Local())
			dist.Update(a, upc.Add, shareOf(pe, all), []int{1})
			return weigh(a.Local())
		}, plainHistogram(pe, all)
	}},
	{"gather/Gather", "one core", 1e7, func(pe *shmem.PE, items int) (spread, plain func() int) {
		return gathering(pe, items, dist.Gather[int])
	}},
	{"gather/Service", "one core", 1e7, func(pe *shmem.PE, items int) (spread, plain func() int) {
		return gathering(pe, items, func(a *upc.Array[int], dst, indices []int) {
			local := a.Local()
			s := must.Get(dist.NewService(pe, func(_ int, places []int32, values []int) {
				for i, place := range places {
					values[i] = local[place]
				}
			}))
			for k, i := range indices {
				s.Ask(i/wordsPerPE, int32(i%wordsPerPE), &dst[k])
			}
			s.Free()
		})
	}},
	{"send/strings", "direct calls", 4e6, sending(func(*rand.Rand, int) record { return record{1, strings.Repeat("x", 21), [8]byte{}} }, func(r record) int { return len(r.name) })},
	{"send/lists", "direct calls", 2e6, sending(func(r *rand.Rand, _ int) []string { return strings.Fields(strings.Repeat("word ", 1+r.IntN(9))) }, func(s []string) int { return len(s) })},
	{"send/times", "direct calls", 4e6, sending(func(r *rand.Rand, _ int) time.Time { return time.Unix(r.Int64N(2e9), 0).UTC() }, func(t time.Time) int { return int(t.Unix()) })},
	{"send/1MB", "direct calls", 400, sending(func(*rand.Rand, int) []float64 { return make([]float64, 125_000) }, func(s []float64) int { return len(s) })},
	{"Wait", "direct calls", 2e4, func(pe *shmem.PE, items int) (spread, plain func() int) {
		return func() int {
			for range items / pe.Size() {
				dist.Wait(pe)
			}
			return 0
		}, func() int { return 0 }
	}},
	{"Call", "direct calls", 2e4, func(pe *shmem.PE, items int) (spread, plain func() int) {
		s := must.Get(dist.NewService(pe, func(_ int, in, out []int) { copy(out, in) }))
		return func() (sum int) {
			for i := 0; pe.Rank() == 0 && i < items/pe.Size(); i++ {
				sum += s.Call(pe.Size()-1, 1)
			}
			return sum
		}, func() int { return items / pe.Size() }
	}},
}
