package shmem_test

import (
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func TestLockProtectsPlainPuts(t *testing.T) {
	oneSided(t, sizes, func(t *testing.T, pe *shmem.PE) {
		const goroutines = 5
		rounds := scaled(300) / pe.Size()
		if pe.Host().Size() < pe.Size() {
			rounds = min(rounds, 30) // each is several round trips
		}
		lock, counter := must.Get(shmem.NewLock(pe)), alloc[int](pe, 1).On(pe.Size()-1)
		inGoroutines(goroutines, func(g int) {
			random := randomFor(pe, g)
			for range rounds {
				if g != 0 || !lock.TryLock() {
					lock.Lock()
				}
				v := counter.At(0)
				dawdle(random)
				counter.Set(0, v+1)
				lock.Unlock()
			}
		})
		lock.Free()
		equal(t, pe, "counter", counter.At(0), pe.Size()*goroutines*rounds)
	})
}

func TestTryLock(t *testing.T) {
	oneSided(t, sizes, func(t *testing.T, pe *shmem.PE) {
		lock, other := must.Get(shmem.NewLock(pe)), must.Get(shmem.NewLock(pe))
		for holder := range pe.Size() {
			if pe.Rank() == holder {
				equal(t, pe, "TryLock of a free lock", lock.TryLock(), true)
			}
			pe.Barrier()
			equal(t, pe, "TryLock of a held lock", lock.TryLock(), false)
			other.Lock()
			equal(t, pe, "TryLock by the holder", other.TryLock(), false)
			other.Unlock()
			pe.Barrier()
			if pe.Rank() == holder {
				lock.Unlock()
			}
			pe.Barrier()
		}
	})
}

func TestLockOutlastsItsSixteenBitTickets(t *testing.T) {
	run(t, 2, func(pe *shmem.PE) {
		lock, counter := must.Get(shmem.NewLock(pe)), alloc[int](pe, 1).On(0)
		count := func(n int) {
			for range n {
				lock.Lock()
				counter.Set(0, counter.At(0)+1)
				lock.Unlock()
			}
			pe.Barrier()
		}
		count((1 - pe.Rank()) * (1<<16 - 100)) // uncontended, which is quick
		count(200)
		equal(t, pe, "counter", counter.At(0), 1<<16+300)
	})
}

func TestLocksAreLinearizable(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		var h history
		tr.run(t, 3, func(pe *shmem.PE) {
			lock := must.Get(shmem.NewLock(pe))
			inGoroutines(2, func(g int) {
				random := randomFor(pe, g)
				for range scaled(200) {
					held := true
					h.record("take", func() any {
						if random.IntN(2) == 0 {
							lock.Lock()
						} else {
							held = lock.TryLock()
						}
						return held
					})
					dawdle(random)
					if held {
						h.record("release", func() any { lock.Unlock(); return true })
					}
				}
			})
		})
		h.check(t, porcupine.Model{
			Init: func() any { return false },
			Step: func(held, call, succeeded any) (bool, any) {
				if !succeeded.(bool) { // TryLock also fails while a free lock has waiters
					return true, held
				}
				return held == (call == "release"), call == "take"
			},
		})
	})
}

// inQueue matches the stack of a goroutine that has its ticket, or its place behind one that does.
var inQueue = regexp.MustCompile(`(?s)^goroutine \d+ \[(syscall|select|chan send).*(\(\*Call\)\.block|awaitHandoff)\(.*\(\*Lock\)\.Lock\(`)

// awaitBlocked returns once so many goroutines have gone to sleep inside Lock.
func awaitBlocked(n int) {
	for stacks := make([]byte, 1<<20); ; runtime.Gosched() {
		asleep := 0
		for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
			if inQueue.MatchString(stack) && !strings.Contains(stack, "awaitReply(") {
				asleep++
			}
		}
		if asleep == n {
			return
		}
	}
}

func TestLockServesPEsInTheOrderTheyAsked(t *testing.T) {
	asking := []int{3, 1, 4, 2}
	var served []int
	run(t, 5, func(pe *shmem.PE) {
		lock, start := must.Get(shmem.NewLock(pe)), alloc[int](pe, 1)
		if pe.Rank() == 0 {
			lock.Lock()
			for i, rank := range asking {
				shmem.Store(start.On(rank), 0, 1)
				awaitBlocked(i + 1)
			}
			lock.Unlock()
		} else {
			shmem.WaitUntil(start, 0, shmem.EQ, 1)
		}
		lock.Lock()
		served = append(served, pe.Rank())
		lock.Unlock()
		pe.Barrier()
		equalSlices(t, pe, "order", served, []int{3, 1, 4, 2, 0})
	})
}

func TestLockServesGoroutinesInTheOrderTheyAsked(t *testing.T) {
	run(t, 1, func(pe *shmem.PE) {
		lock := must.Get(shmem.NewLock(pe))
		var served []int
		var group sync.WaitGroup
		take := func(g int) {
			lock.Lock()
			served = append(served, g)
			lock.Unlock()
		}
		lock.Lock()
		for g := 1; g <= 5; g++ {
			group.Go(func() { take(g) })
			awaitBlocked(g)
		}
		lock.Unlock()
		take(0)
		group.Wait()
		equalSlices(t, pe, "order", served, []int{1, 2, 3, 4, 5, 0})
	})
}
