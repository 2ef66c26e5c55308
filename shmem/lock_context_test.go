package shmem_test

import (
	"context"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func lockWithin(l *shmem.Lock, d time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	return l.LockContext(ctx)
}

// lockThatOthersGaveUp returns a lock that PE 0 holds, once goroutines of all PEs have waited for it in vain.
func lockThatOthersGaveUp(t *testing.T, pe *shmem.PE) *shmem.Lock {
	l := must.Get(shmem.NewLock(pe))
	if pe.Rank() == 0 {
		l.Lock()
	}
	pe.Barrier()
	inGoroutines(3, func(i int) {
		equal(t, pe, "LockContext", lockWithin(l, time.Duration(i)*3*time.Millisecond), context.DeadlineExceeded)
	})
	pe.Barrier()
	return l
}

func TestCancelledWaitersLeaveTheLockUsable(t *testing.T) {
	oneSided(t, []int{1, 2, 4}, func(t *testing.T, pe *shmem.PE) {
		for turn := range pe.Size() {
			l := lockThatOthersGaveUp(t, pe)
			if pe.Rank() == 0 {
				l.Unlock()
			}
			if pe.Rank() == turn { // while the others go on to Free
				l.Lock()
				equal(t, pe, "TryLock", l.TryLock(), false)
				l.Unlock()
				for !l.TryLock() {
					time.Sleep(time.Millisecond)
				}
				l.Unlock()
			}
			l.Free()
		}
	})
}

func TestFreeAndFinalizeAfterCancelledWaiters(t *testing.T) {
	oneSided(t, []int{2, 4}, func(t *testing.T, pe *shmem.PE) {
		lockThatOthersGaveUp(t, pe).Free()
		lockThatOthersGaveUp(t, pe) // held to the end
		l := lockThatOthersGaveUp(t, pe)
		if pe.Rank() == 0 {
			l.Unlock()
		}
	})
}

func TestImpatientWaitersExcludeEachOtherAndDoNotStarve(t *testing.T) {
	const goroutines, turns = 3, 30
	oneSided(t, []int{1, 4}, func(t *testing.T, pe *shmem.PE) {
		l, count := must.Get(shmem.NewLock(pe)), alloc[int](pe, 1)
		inGoroutines(goroutines, func(g int) {
			r := randomFor(pe, g)
			for range turns {
				if g == 0 && pe.Rank() == 0 {
					l.Lock()
				} else {
					for lockWithin(l, time.Duration(r.IntN(300))*time.Microsecond) != nil {
						dawdle(r)
					}
				}
				seen := count.On(0).At(0)
				dawdle(r)
				count.On(0).Set(0, seen+1)
				l.Unlock()
			}
		})
		pe.Barrier()
		equal(t, pe, "the count", count.On(0).At(0), goroutines*turns*pe.Size())
		l.Free()
	})
}
