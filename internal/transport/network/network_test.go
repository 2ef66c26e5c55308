package network_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testpes"
	"github.com/farside/farside/shmem"
)

func run(t *testing.T, hostOf []int, body func(*shmem.PE, *shmem.Array[int64])) {
	t.Helper()
	options := inprocess.Options{HostOf: func(rank int) int { return hostOf[rank] }}
	testpes.Run(t, len(hostOf), options, func(pe *shmem.PE) { body(pe, must.Get(shmem.Alloc[int64](pe, 1<<20))) })
}

func TestOnlyNeighboursShareMemory(t *testing.T) {
	hostOf := []int{0, 0, 1, 0, 2, 1}
	run(t, hostOf, func(pe *shmem.PE, a *shmem.Array[int64]) {
		var neighbours []int
		for rank, host := range hostOf {
			if _, direct := a.On(rank).Direct(); direct != (host == hostOf[pe.Rank()]) {
				t.Errorf("PE %d: Direct on PE %d is %v", pe.Rank(), rank, direct)
			} else if direct {
				neighbours = append(neighbours, rank)
			}
		}
		if got := shmem.Gather(pe.Host(), pe.Rank()); !slices.Equal(got, neighbours) {
			t.Errorf("PE %d: the host team is %v, want %v", pe.Rank(), got, neighbours)
		}
	})
}

func TestOperationsCompleteWhileTheTargetMakesNoCall(t *testing.T) {
	done := make(chan struct{})
	run(t, []int{0, 1}, func(pe *shmem.PE, a *shmem.Array[int64]) {
		if pe.Rank() == 1 {
			<-done
			return
		}
		defer close(done)
		far := a.On(1)
		far.Put(0, slices.Repeat([]int64{5}, far.Len()))
		pe.Quiet()
		if old, now := shmem.FetchAdd(far, 9, 2), far.At(9); old != 5 || now != 7 {
			t.Errorf("got %d and then %d", old, now)
		}
	})
}

func TestWritesArriveWithNoFurtherCall(t *testing.T) {
	const writes = 100 // the first goes at once, and the others are gathered
	arrived := make(chan struct{})
	run(t, []int{0, 1}, func(pe *shmem.PE, a *shmem.Array[int64]) {
		if pe.Rank() == 0 {
			for range writes {
				shmem.Inc(a.On(1), 0)
			}
			<-arrived
			return
		}
		for word := &a.Local()[0]; atomic.LoadInt64(word) != writes; {
			runtime.Gosched()
		}
		close(arrived)
	})
}

func TestMutualFloodsEndInBoundedMemory(t *testing.T) {
	const rounds, limit = 12, 64 << 20 // each PE puts and gets 96 MiB
	run(t, []int{0, 1}, func(pe *shmem.PE, a *shmem.Array[int64]) {
		half := a.Len() / 2
		far, out, in := a.On(1-pe.Rank()), slices.Repeat([]int64{int64(pe.Rank()) + 1}, half), make([]int64, half)
		var before, during runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		for range 2 * rounds {
			far.PutNBI(0, out)
			far.GetNBI(half, in)
		}
		runtime.GC()
		runtime.ReadMemStats(&during)
		pe.Barrier()
		if grown := int64(during.HeapAlloc - before.HeapAlloc); grown > limit {
			t.Errorf("PE %d: the heap grew by %d bytes", pe.Rank(), grown)
		}
		if got := a.Local()[half-1]; got != int64(2-pe.Rank()) {
			t.Errorf("PE %d: got %d", pe.Rank(), got)
		}
	})
}

func TestAtomicsOfNearAndFarPEsMix(t *testing.T) {
	const each = 2000
	run(t, []int{0, 0, 1, 2}, func(pe *shmem.PE, a *shmem.Array[int64]) {
		for i := range each {
			shmem.Inc(a.On(0), 0)
			if i%100 == 0 {
				shmem.FetchAdd(a.On(0), 0, 0)
			}
		}
		pe.Barrier()
		if got := shmem.Load(a.On(0), 0); got != int64(each*pe.Size()) {
			t.Errorf("PE %d: got %d", pe.Rank(), got)
		}
	})
}

// A new operation is tested here with no change.
func TestEveryAtomicMeansTheSameOnAnotherHost(t *testing.T) {
	run(t, []int{0, 1}, func(pe *shmem.PE, _ *shmem.Array[int64]) {
		self, random := mem.Cast[core.PE](pe), rand.New(rand.NewPCG(1, 2))
		far := core.Target{At: must.Get(self.Alloc("Alloc", &core.Request{Size: 8})).Ref(), Rank: 1 - pe.Rank()}
		for op := range core.AtomicOps {
			if core.AtomicNames[op] == "" {
				t.Errorf("operation %d has no name", op)
			}
			for i := range 40 {
				var got, old uint64
				want := random.Uint64()
				a := core.Atomic{Op: op, Width: 1 << (i % 4), Operand: random.Uint64(), Expected: want + uint64(i/20)}
				if !a.Valid() && a.Width < 4 {
					continue
				}
				self.Transport().Put("Put", far, mem.BytesOf(&want), core.Blocking)
				self.Transport().Fence("Fence", core.DefaultContext)
				self.Transport().Atomic("Atomic", far, a, mem.BytesOf(&old)[:a.Width], core.Blocking)
				self.Transport().Get("Get", far, mem.BytesOf(&got), core.Blocking)
				if wantOld := a.Apply(mem.BytesOf(&want)); old != wantOld || got != want {
					t.Errorf("%+v returned %#x and left %#x, want %#x and %#x", a, old, got, wantOld, want)
				}
			}
		}
	})
}

// Most of these pass through an outbox, which belongs to one goroutine until another turns up.
func TestStreamsOfManyGoroutinesLoseNothing(t *testing.T) {
	const goroutines, each = 3, 30000
	run(t, []int{0, 1, 1}, func(pe *shmem.PE, a *shmem.Array[int64]) {
		stream := func(g int) {
			for i := range each {
				far := a.On(1 + i%2)
				far.Set(1+g*each+i, int64(i))
				shmem.Add(far, 0, 1)
			}
		}
		if pe.Rank() == 0 {
			stream(0)
			var group sync.WaitGroup
			for g := range goroutines {
				group.Go(func() { stream(g) })
			}
			group.Wait()
		}
		pe.Barrier()
		if pe.Rank() == 0 {
			return
		}
		if got := a.Local()[0]; got != (goroutines+1)*each/2 {
			t.Errorf("PE %d: the count is %d", pe.Rank(), got)
		}
		for i := pe.Rank() - 1; i < goroutines*each; i += 2 {
			if got := a.Local()[1+i]; got != int64(i%each) {
				t.Fatalf("PE %d: element %d is %d", pe.Rank(), i, got)
			}
		}
	})
}

func TestLargeScanNeedsLittleMemory(t *testing.T) {
	const limit = 24 << 20 // the PEs have 32 MiB of operands between them
	for _, hostOf := range [][]int{{0, 0, 1, 1}, {0, 1, 0, 1}} {
		run(t, hostOf, func(pe *shmem.PE, a *shmem.Array[int64]) {
			for i := range a.Local() {
				a.Local()[i] = int64(i)
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			shmem.InclusiveScan(pe.World(), shmem.OpSum, a.Local(), a.Local())
			runtime.ReadMemStats(&after)
			if grown := int64(after.HeapSys - before.HeapSys); grown > limit && !race.Enabled { // whose pools drop buffers
				t.Errorf("%v: the heap grew by %d bytes", hostOf, grown)
			}
			if last := a.Len() - 1; a.Local()[last] != int64(last*(pe.Rank()+1)) {
				t.Errorf("%v: PE %d got %d", hostOf, pe.Rank(), a.Local()[last])
			}
		})
	}
}

// A PE that only sends must not get far ahead of one that is slower.
func TestSendersWaitForReceivers(t *testing.T) {
	const words, limit = 6 << 20, 24 << 20
	body := func(pe *shmem.PE, _ *shmem.Array[int64]) {
		a, err := shmem.Alloc[int64](pe, words)
		if err != nil {
			panic(err)
		}
		data, ofFirst := a.Local(), slices.Repeat([]int64{7}, words*(1-min(pe.Rank(), 1)))
		share := slices.Repeat([]int64{int64(pe.Rank())}, words/6)
		for _, c := range []struct {
			name string
			call func()
		}{
			{"Broadcast", func() { shmem.Broadcast(pe.World(), 0, data, data) }},
			{"CollectInto", func() { shmem.CollectInto(pe.World(), data, ofFirst) }},
			{"CollectInto from all", func() { shmem.CollectInto(pe.World(), data[:words-1], share) }},
			{"InclusiveScan", func() { shmem.InclusiveScan(pe.World(), shmem.OpMax, data, data) }},
		} {
			data[words-1] = int64(7 - pe.Rank())
			pe.Barrier()
			want := int64(7)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			c.call()
			runtime.ReadMemStats(&after)
			got := data[words-1]
			if c.name == "CollectInto from all" {
				got, want = data[3*len(share)-1]*10+data[3*len(share)], 23
			}
			if grown := int64(after.HeapSys - before.HeapSys); got != want || grown > limit && !race.Enabled {
				t.Errorf("PE %d: %s gave %d, and the heap grew by %d bytes", pe.Rank(), c.name, got, grown)
			}
		}
	}
	run(t, []int{0, 1, 2, 3}, body)
	run(t, []int{0, 1, 2, 0, 1}, body)
}
