// Gostreams makes long streams of small calls on 3 PEs. Given the name of one, it ends that with a race. "streams" and "handovers" have none.
package main

import (
	"math/rand/v2"
	"os"
	"runtime"
	"sync"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// Words fill more than a region. The last step of a stream is the only one to reach its word.
const words, goroutines = 20_000, 4

func wordAt(step int) int { return step * 7919 % words }

type remote = shmem.Remote[int64]

var results [words]int64

var streams = []struct {
	name   string
	writes bool
	step   func(pe *shmem.PE, r remote, i int)
}{
	{"puts", true, func(_ *shmem.PE, r remote, i int) {
		r.Set(wordAt(i), 1) // puts
	}},
	{"quiets", true, func(pe *shmem.PE, r remote, i int) {
		r.Set(wordAt(i), 1) // quiets
		pe.Quiet()
	}},
	{"adds", true, func(_ *shmem.PE, r remote, i int) {
		shmem.Add(r, wordAt(i), 1) // adds
	}},
	{"fetches", true, func(_ *shmem.PE, r remote, i int) {
		shmem.FetchInc(r, wordAt(i)) // fetches
	}},
	{"gets", false, func(_ *shmem.PE, r remote, i int) {
		r.At(wordAt(i)) // gets
	}},
	{"neighbours", false, func(_ *shmem.PE, r remote, i int) {
		r.At((wordAt(words-1) + 1 + i) % words) // neighbours
	}},
	{"later", false, func(_ *shmem.PE, r remote, i int) {
		r.GetNBI(wordAt(i), results[i:i+1]) // later
	}},
}

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		a, races := must.Get(shmem.Alloc[int64](pe, words)), os.Args[1] != "streams"
		for _, s := range streams {
			if races && s.name != os.Args[1] {
				continue
			}
			if !races || pe.Rank() == 1 {
				share(words, func(i int) { s.step(pe, a.On((pe.Rank()+1)%3), i) })
			}
			if !races {
				pe.Barrier()
			}
			last := wordAt(words - 1)
			if pe.Rank() == 0 && s.writes {
				a.On(2).At(last) // reads
			} else if pe.Rank() == 0 {
				a.On(2).Set(last, 1) // writes
			}
			pe.Barrier()
		}
		for i := 0; i < len(handOvers) && os.Args[1] == "handovers"; i++ {
			handOvers[i](pe, a, must.Get(shmem.Alloc[int64](pe, words)))
			pe.Barrier()
		}
		return nil
	})
}

// share has several goroutines take some steps.
func share(steps int, step func(i int)) {
	var all sync.WaitGroup
	for first := range goroutines {
		all.Go(func() {
			for i := first; i < steps; i += goroutines {
				step(i)
			}
		})
	}
	all.Wait()
}

type array = *shmem.Array[int64]

var handOvers = []func(pe *shmem.PE, data, flags array){passAlong, lockByAtomics, reuseBuffers}

// passAlong sends items from PE 0 through PE 1's memory to PE 2, each with a flag of its own, and on to PE 1 itself.
func passAlong(pe *shmem.PE, data, flags array) {
	share(500, func(i int) {
		at := 2 * i
		switch pe.Rank() {
		case 0:
			data.On(1).Put(at, make([]int64, 2))
			pe.Fence()
			shmem.Store(flags.On(1), i, 1)
		case 1:
			for !shmem.Test(flags, i, shmem.EQ, 2) {
				runtime.Gosched()
			}
			data.On(1).Get(at, make([]int64, 2))
		case 2:
			for shmem.Load(flags.On(1), i) == 0 {
				runtime.Gosched()
			}
			data.On(1).Put(at, make([]int64, 2))
			pe.Quiet()
			shmem.Store(flags.On(1), i, 2)
		}
	})
}

// lockByAtomics updates a few items, each under a lock that is made of atomics.
func lockByAtomics(pe *shmem.PE, data, locks array) {
	share(500, func(int) {
		item, owner, value := rand.N(50), rand.N(3), make([]int64, 3)
		for shmem.CompareSwap(locks.On(owner), item, 0, 1) != 0 {
			runtime.Gosched()
		}
		data.On(owner).Get(3*item, value)
		data.On(owner).Put(3*item, value)
		pe.Quiet()
		shmem.Store(locks.On(owner), item, 0)
	})
}

// reuseBuffers copies items through private buffers that a quiet frees.
func reuseBuffers(pe *shmem.PE, from, to array) {
	var buffers [goroutines][3]int64
	share(500, func(i int) {
		buffer, next := buffers[i%goroutines][:], (pe.Rank()+1)%3
		from.On(next).GetNBI(3*i, buffer)
		pe.Quiet()
		to.On(next).PutNBI(3*i, buffer)
		pe.Quiet()
	})
}
