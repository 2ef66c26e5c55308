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

// recoverPast panics through a deferred clean-up if asked, and recovers.
func recoverPast[T interface{ Free() }](object T, panics bool) {
	defer func() { _ = recover() }()
	defer object.Free()
	if panics {
		panic("bad row")
	}
}

func TestRepliesKeepTheirPlacesPastAPostponedFree(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) {
		tenfold := must.Get(dist.NewService(pe, func(_ int, requests, replies []int) {
			for i, q := range requests {
				replies[i] = 10 * q
			}
		}))
		for _, calls := range []bool{false, true} {
			var own, handlers int
			box := must.Get(dist.NewMailbox(pe, func(_ int, batch []int) { tenfold.Ask(2, batch[0], &handlers) }))
			box.Send((pe.Rank()+1)%3, 7)
			recoverPast(box, true)
			if calls {
				own = tenfold.Call(2, 5)
			} else {
				tenfold.Ask(2, 5, &own)
			}
			dist.Wait(pe)
			if own != 50 || handlers != 70 {
				t.Errorf("PE %d got %d, and its handler %d", pe.Rank(), own, handlers)
			}
		}
	})
}

func TestGoroutinesRecoverApartOnTheirOwnTeams(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) {
		var workers sync.WaitGroup
		for worker := range 3 {
			team := must.Get(pe.World().SplitStrided(0, 1, 3))
			workers.Go(func() {
				for round := range 40 {
					func() {
						defer func() { _ = recover() }()
						defer must.Get(team.SplitStrided(0, 1, 3)).Destroy()
						if (round+worker*pe.Rank())%4 > 0 {
							panic("bad row")
						}
					}()
					if sum := shmem.ReduceValue(team, shmem.OpSum, round); sum != 3*round {
						t.Errorf("got %d in round %d", sum, round)
					}
				}
			})
		}
		workers.Wait()
	})
}

// The worker's lock and the barrier both need the Free, and either may be the one to make it.
func TestACollectiveWaitsForAPostponedFreeThatIsRunning(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) {
		lock, taken := must.Get(shmem.NewLock(pe)), 0
		for range 30 {
			var worker sync.WaitGroup
			recovered := make(chan struct{})
			worker.Go(func() {
				recoverPast(must.Get(shmem.Alloc[int](pe, 1)), pe.Rank() > 0)
				close(recovered)
				lock.Lock()
				taken++
				lock.Unlock()
			})
			<-recovered
			pe.Barrier()
			worker.Wait()
		}
		if taken != 30 {
			t.Errorf("got %d", taken)
		}
	})
}
