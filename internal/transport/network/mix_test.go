package network_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testpes"
	"github.com/farside/farside/shmem"
)

var seeds = flag.Uint64("seeds", 1, "how many random mixes to run on each layout")

const chunkWords = 1 << 17

// The way that an operation takes changes at these sizes, in words: an outbox's record, any record, a backlog and a chunk.
var thresholds = []int{2, 64, 64, 4064, 4064, 4064, 32 << 10, chunkWords}

// It runs on the carrier that the environment names. With FARSIDE_ENCRYPT=off, that of a fabric mixes transfers with records.
func TestRandomMix(t *testing.T) {
	for i, layout := range []struct {
		hostOf     []int
		goroutines int
		chaos      bool
	}{
		{[]int{0, 1, 1}, 1, false},
		{[]int{0, 1, 2, 0}, 1, false},
		{[]int{0, 0, 1}, 3, false},
		{[]int{0, 1, 2}, 3, false},
		{[]int{0, 1, 0, 1}, 1, true},
		{[]int{0, 1, 2}, 2, true},
	} {
		for seed := range *seeds {
			t.Run(fmt.Sprintf("hosts=%v,goroutines=%d,chaos=%v,seed=%d", layout.hostOf, layout.goroutines, layout.chaos, seed), func(t *testing.T) {
				options := inprocess.Options{HostOf: func(rank int) int { return layout.hostOf[rank] }, Chaos: env.Seed{Value: seed, IsSet: layout.chaos}}
				m := mix{seed: seed<<8 | uint64(i), goroutines: layout.goroutines, model: make([][mixBlocks][]uint64, len(layout.hostOf))}
				testpes.Run(t, len(layout.hostOf), options, m.run)
			})
		}
	}
}

const mixBlocks = 3

// In each round of a mix, one block is replaced or resized. Then each PE's copy of each
// block is cut in two regions, and one goroutine of the job has each. So a sequential model can follow.
type mix struct {
	seed       uint64
	goroutines int                   // on each PE
	model      [][mixBlocks][]uint64 // by rank
}

func (m *mix) run(pe *shmem.PE) {
	rounds := 12
	if testing.Short() {
		rounds = 3
	}
	common, model := rand.New(rand.NewPCG(m.seed, 0)), &m.model[pe.Rank()]
	signals := must.Get(shmem.Alloc[uint64](pe, pe.Size()*m.goroutines))
	var blocks [mixBlocks]*shmem.Array[uint64]
	for round := range rounds {
		changed := common.IntN(mixBlocks)
		for b := range blocks {
			switch n := 2 + common.IntN(5*chunkWords/2); {
			case round > 0 && b != changed:
			case round > 0 && common.IntN(2) == 0:
				must.Do(blocks[b].Resize(n))
				model[b] = append(model[b], make([]uint64, n)...)[:n]
			default:
				if round > 0 {
					blocks[b].Free()
				}
				blocks[b], model[b] = must.Get(shmem.Alloc[uint64](pe, n)), make([]uint64, n)
			}
		}
		pe.Barrier()

		workers := make([]worker, signals.Len())
		for b, block := range blocks {
			for rank := range pe.Size() {
				cut := 1 + common.IntN(block.Len()-1)
				for _, r := range [][2]int{{0, cut}, {cut, block.Len()}} {
					w := &workers[common.IntN(len(workers))]
					w.regions = append(w.regions, &region{block: block, rank: rank, lo: r[0], hi: r[1], model: m.model[rank][b]})
				}
			}
		}
		var group sync.WaitGroup
		for g := range m.goroutines {
			id := pe.Rank()*m.goroutines + g
			w := &workers[id]
			w.pe, w.id, w.signals, w.Rand = pe, id, signals, rand.New(rand.NewPCG(m.seed, uint64(1+round*len(workers)+id)))
			if g < m.goroutines-1 {
				group.Go(func() { w.work(120 / m.goroutines) })
			} else {
				w.work(120 / m.goroutines)
			}
		}
		group.Wait()
		pe.Barrier()
		for b, block := range blocks {
			compare(fmt.Sprintf("round %d: block %d", round, b), block.Local(), model[b])
		}
	}
}

func compare(what string, got, want []uint64) {
	for i := range want {
		if got[i] != want[i] {
			panic(fmt.Sprintf("%s: word %d of %d is %#x, want %#x", what, i, len(want), got[i], want[i]))
		}
	}
}

type region struct {
	block        *shmem.Array[uint64]
	rank, lo, hi int
	model        []uint64 // of the whole copy
	// What has been touched since the last fence, and since the last quiet.
	unfenced, written, read spans
}

type spans [][2]int

func (s spans) overlap(lo, hi int) bool {
	return slices.ContainsFunc(s, func(other [2]int) bool { return other[0] < hi && lo < other[1] })
}

// A worker fences and quiets only where the result would be open otherwise, and now and then.
type worker struct {
	*rand.Rand
	pe      *shmem.PE
	id      int
	signals *shmem.Array[uint64] // one for each worker
	regions []*region
	checks  []func() // for after the next quiet
}

func (w *worker) work(steps int) {
	for step := 0; step < steps && len(w.regions) > 0; {
		r := w.regions[w.IntN(len(w.regions))]
		for range 1 + w.IntN(12) {
			w.step(r)
			step++
		}
	}
	if len(w.checks) > 0 { // or else the barrier must complete what is left
		w.quiet()
	}
}

func (w *worker) fence() {
	w.pe.Fence()
	for _, r := range w.regions {
		r.unfenced = nil
	}
}

func (w *worker) quiet() {
	w.pe.Quiet()
	for _, r := range w.regions {
		r.unfenced, r.written, r.read = nil, nil, nil
	}
	for _, check := range w.checks {
		check()
	}
	w.checks = nil
}

// pick favours a few places, so that operations overlap, and cross from one chunk to the next.
func (w *worker) pick(r *region, n int) (lo, hi int) {
	n = min(n, r.hi-r.lo)
	lo = []int{r.lo, r.hi, chunkWords - w.IntN(n+1), r.lo + w.IntN(r.hi-r.lo)}[w.IntN(4)]
	lo = min(max(lo, r.lo), r.hi-n)
	return lo, lo + n
}

func (w *worker) willWrite(r *region, lo, hi int) {
	if r.read.overlap(lo, hi) {
		w.quiet()
	} else if r.unfenced.overlap(lo, hi) {
		w.fence()
	}
	r.unfenced, r.written = append(r.unfenced, [2]int{lo, hi}), append(r.written, [2]int{lo, hi})
}

func (w *worker) willRead(r *region, lo, hi int) {
	if r.written.overlap(lo, hi) {
		w.quiet()
	}
}

// newData returns words for a put, which the model then has.
func (w *worker) newData(r *region, lo, hi int) []uint64 {
	w.willWrite(r, lo, hi)
	first := w.Uint64()
	for i := lo; i < hi; i++ {
		r.model[i] = first + uint64(i)
	}
	return slices.Clone(r.model[lo:hi])
}

func (w *worker) checkLater(r *region, what string, lo int, got []uint64) {
	want := slices.Clone(r.model[lo:][:len(got)])
	r.read = append(r.read, [2]int{lo, lo + len(got)})
	w.checks = append(w.checks, func() { compare(what, got, want) })
}

func (w *worker) step(r *region) {
	far := r.block.On(r.rank)
	lo, hi := w.pick(r, thresholds[w.IntN(len(thresholds))]+w.IntN(3)-1)
	describe := func(call string) string {
		return fmt.Sprintf("worker %d: %s of [%d:%d] on PE %d", w.id, call, lo, hi, r.rank)
	}
	get := func(call string) {
		got := make([]uint64, hi-lo)
		far.Get(lo, got)
		compare(describe(call), got, r.model[lo:hi])
	}
	switch w.IntN(16) {
	case 0, 1:
		data := w.newData(r, lo, hi)
		far.Put(lo, data)
		clear(data)
	case 2, 3, 4:
		far.PutNBI(lo, w.newData(r, lo, hi))
	case 5:
		far.Set(hi-1, w.newData(r, hi-1, hi)[0])
	case 6: // once the signal is there, so is the data
		put, signal := far.PutSignal, w.Uint64()
		if signal%2 == 0 {
			put = far.PutSignalNBI
		}
		put(lo, w.newData(r, lo, hi), w.signals, w.id, shmem.SignalSet, signal)
		for shmem.Load(w.signals.On(r.rank), w.id) != signal {
		}
		get("Get after a signal")
	case 7, 8:
		w.willRead(r, lo, hi)
		get("Get")
	case 9, 10:
		w.willRead(r, lo, hi)
		got := make([]uint64, hi-lo)
		far.GetNBI(lo, got)
		w.checkLater(r, describe("GetNBI"), lo, got)
	case 11:
		w.willRead(r, lo, lo+1)
		compare(describe("At"), []uint64{far.At(lo)}, r.model[lo:lo+1])
	case 12:
		w.willWrite(r, lo, lo+1)
		shmem.Add(far, lo, 3)
		r.model[lo] += 3
	case 13:
		w.willRead(r, lo, lo+1)
		w.willWrite(r, lo, lo+1)
		old := make([]uint64, 1)
		if w.IntN(2) == 0 {
			old[0] = shmem.FetchAdd(far, lo, 5)
		} else {
			shmem.FetchAddNBI(far, lo, 5, &old[0])
		}
		w.checkLater(r, describe("FetchAdd"), lo, old)
		r.model[lo] += 5
	case 14:
		w.fence()
	default:
		w.quiet()
	}
}
