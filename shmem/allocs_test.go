package shmem_test

import (
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// This needs inlining, so it does not hold under -cover or -gcflags=-l.
func TestHotCallsDoNotAllocate(t *testing.T) {
	oneSided(t, []int{1, 2}, func(t *testing.T, pe *shmem.PE) {
		if pe.Host().Size() < pe.Size() {
			return // crypto/tls allocates for each record
		}
		const runs = 20
		a, flags, lock := alloc[int64](pe, 4), alloc[uint64](pe, 2), must.Get(shmem.NewLock(pe))
		large, world, to := alloc[int64](pe, 40000).Local(), pe.World(), next(pe)
		private, turn := make([]int64, len(large)), uint64(0)
		for _, c := range []struct {
			name string
			call func()
		}{
			{"Set", func() { a.On(to).Set(1, 2) }},
			{"At", func() { a.On(to).At(1) }},
			{"Put", func() { a.On(to).Put(1, []int64{1, 2}) }},
			{"Get", func() { a.On(to).Get(1, make([]int64, 2)) }},
			{"PutStrided", func() { a.On(to).PutStrided(0, 2, []int64{1, 2}, 1, 2) }},
			{"PutSignal", func() { a.On(to).PutSignal(0, []int64{1, 2}, flags, 1, shmem.SignalAdd, 1) }},
			{"Fence and Quiet", func() { pe.Fence(); pe.Quiet() }},
			{"atomics", func() {
				r := a.On(0)
				shmem.Store(r, 0, shmem.Load(r, 1)+shmem.Swap(r, 2, 1)+shmem.CompareSwap(r, 3, 0, 1))
				shmem.Add(r, 0, shmem.FetchAdd(r, 1, 1)+shmem.FetchXor(r, 2, 1))
			}},
			{"WaitUntil", func() {
				turn++
				shmem.Inc(flags.On(to), 0) // two stores could arrive out of order
				shmem.WaitUntil(flags, 0, shmem.GE, turn)
			}},
			{"Test", func() { shmem.Test(flags, 0, shmem.EQ, 0) }},
			{"Lock", func() { lock.Lock(); shmem.Inc(a.On(0), 0); lock.Unlock() }},
			{"Barrier", pe.Barrier},
			{"Alloc, Resize and Free", func() { // the count is rounded down, and Blocks come in batches
				b := must.Get(shmem.Alloc[int64](pe, 4))
				must.Do(b.Resize(2))
				b.Free()
			}},
			{"ReduceValue", func() { shmem.ReduceValue(world, shmem.OpSum, 1.5) }},
			{"Reduce of 1", func() { shmem.Reduce(world, shmem.OpSum, large[:1], large[1:2]) }},
			{"Reduce of 100", func() { shmem.Reduce(world, shmem.OpSum, large[:100], private[:100]) }},
			{"Reduce of symmetric slices", func() { shmem.Reduce(world, shmem.OpSum, large, large) }},
			{"Reduce of private slices", func() { shmem.Reduce(world, shmem.OpSum, private, private) }},
		} {
			if pe.Rank() == 0 { // the count takes in the other PE too
				equal(t, pe, "allocations in "+c.name, testing.AllocsPerRun(runs, c.call), 0)
			} else {
				for range runs + 1 {
					c.call()
				}
			}
			pe.Barrier()
		}
	})
}
