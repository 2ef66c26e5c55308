package shmem_test

import (
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

// freeAndRecover defers a random few clean-ups, which are the same on every PE. If asked, it panics through them.
func freeAndRecover(pe *shmem.PE, random *rand.Rand, panics bool) (recovered any) {
	defer func() { recovered = recover() }()
	for range 1 + random.IntN(4) {
		switch random.IntN(6) {
		case 0:
			defer must.Get(shmem.Alloc[int](pe, 1+random.IntN(1<<12))).Free()
		case 1:
			defer must.Get(shmem.NewLock(pe)).Free()
		case 2:
			defer must.Get(pe.World().SplitStrided(0, 1, pe.Size()-1)).Destroy()
		case 3:
			defer must.Get(upc.Alloc[int](pe, 10, 1)).Free()
		case 4:
			defer must.Get(dist.NewMailbox(pe, func(int, []int) {})).Free()
		case 5:
			defer must.Get(dist.NewMap[int, int](pe, nil)).Free()
		}
	}
	if panics {
		panic("bad row")
	}
	return nil
}

// Each way of going on needs the PEs that did not panic, and so the clean-ups that they are waiting in.
func TestPEsThatRecoverPastDeferredCleanUpsCarryOn(t *testing.T) {
	oneSided(t, []int{3, 4}, func(t *testing.T, pe *shmem.PE) {
		random, next := rand.New(rand.NewPCG(1, uint64(pe.Size()))), (pe.Rank()+1)%pe.Size()
		flag, team := must.Get(shmem.Alloc[int](pe, 1)), must.Get(pe.World().SplitStrided(0, 1, pe.Size()))
		for round := 1; round <= 60; round++ {
			panics := random.IntN(1<<pe.Size())>>pe.Rank()&1 == 1
			if got := freeAndRecover(pe, random, panics); (got == "bad row") != panics {
				t.Errorf("PE %d recovered %v in round %d", pe.Rank(), got, round)
			}
			shmem.Store(flag.On(next), 0, round)
			switch round % 3 {
			case 0:
				team.Sync()
			case 1:
				shmem.WaitUntil(flag, 0, shmem.GE, round)
			case 2:
				for !shmem.Test(flag, 0, shmem.GE, round) {
				}
			}
			a := must.Get(shmem.Alloc[int](pe, 1)) // the allocators are still in step
			a.On(next).Set(0, round)
			pe.Barrier()
			if a.Local()[0] != round {
				t.Errorf("PE %d has %d in round %d", pe.Rank(), a.Local()[0], round)
			}
		}
	})
}

func TestAnotherGoroutineFinishesWhatARecoveredOneLeft(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) {
		var worker sync.WaitGroup
		worker.Go(func() { freeAndRecover(pe, rand.New(rand.NewPCG(1, 1)), pe.Rank() == 1) })
		worker.Wait()
		if sum := shmem.ReduceValue(pe.World(), shmem.OpSum, 1); sum != 3 {
			t.Errorf("got %d", sum)
		}
	})
}

func TestMessagesDoNotOvertakeAPostponedFree(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) {
		phase := 0
		box := must.Get(dist.NewMailbox(pe, func(_ int, batch []int) {
			for _, sentIn := range batch {
				if sentIn > phase {
					t.Errorf("PE %d handled a message of phase %d in phase %d", pe.Rank(), sentIn, phase)
				}
			}
		}))
		for range 50 {
			func() {
				defer func() { _ = recover() }()
				defer must.Get(dist.NewMap[int, int](pe, nil)).Free()
				box.Send(0, phase)
				if pe.Rank() == 1 {
					panic("bad row")
				}
			}()
			phase++
			box.Send(0, phase)
			dist.Wait(pe)
		}
	})
}
