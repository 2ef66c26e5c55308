package dist_test

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// A blocker makes a call that blocks every PE but 0, and the one with which PE 0 ends it. It is collective.
type blocker func(pe *shmem.PE) (block, release func())

func onFlag(await func(flag *shmem.Array[int])) blocker {
	return func(pe *shmem.PE) (block, release func()) {
		flag := must.Get(shmem.Alloc[int](pe, 2))
		return func() { await(flag) }, func() {
			for rank := range pe.Size() {
				shmem.Store(flag.On(rank), 0, 1)
			}
		}
	}
}

func onLock(take func(*shmem.Lock)) blocker {
	return func(pe *shmem.PE) (block, release func()) {
		lock := must.Get(shmem.NewLock(pe))
		if pe.Rank() == 0 {
			lock.Lock()
		}
		pe.Barrier()
		return func() { take(lock); lock.Unlock() }, lock.Unlock
	}
}

func onTeam(meet func(*shmem.Team)) blocker {
	return func(pe *shmem.PE) (block, release func()) {
		team := must.Get(pe.World().Split(0, pe.Rank()))
		return func() { meet(team) }, func() { meet(team) }
	}
}

var blockers = map[string]blocker{
	"WaitUntil": onFlag(func(flag *shmem.Array[int]) { shmem.WaitUntil(flag, 0, shmem.EQ, 1) }),
	"Test": onFlag(func(flag *shmem.Array[int]) {
		for !shmem.Test(flag, 0, shmem.EQ, 1) {
		}
	}),
	"Test that partly succeeds": onFlag(func(flag *shmem.Array[int]) {
		for !shmem.Test(flag, 1, shmem.EQ, 0) || !shmem.Test(flag, 0, shmem.EQ, 1) {
			runtime.Gosched()
		}
	}),
	"TestSome": onFlag(func(flag *shmem.Array[int]) {
		flag.Local()[1] = 1
		for len(shmem.TestSome(flag, nil, shmem.EQ, 1, nil)) < 2 {
			runtime.Gosched()
		}
	}),
	"Lock behind a goroutine": func(pe *shmem.PE) (block, release func()) {
		// Each PE has a lock of its own, held by a goroutine that waits outside Farside.
		var lock *shmem.Lock
		for rank := range pe.Size() {
			l := must.Get(shmem.NewLock(pe))
			if rank == pe.Rank() {
				lock = l
			}
		}
		block, release = onFlag(func(flag *shmem.Array[int]) {
			lock.Lock()
			go func() {
				for shmem.Load(flag.On(pe.Rank()), 0) == 0 {
					time.Sleep(time.Millisecond)
				}
				lock.Unlock()
			}()
			lock.Lock()
			defer lock.Unlock()
		})(pe)
		return block, release
	},
	"Lock": onLock((*shmem.Lock).Lock),
	"TryLock": onLock(func(lock *shmem.Lock) {
		for !lock.TryLock() {
		}
	}),
	"Barrier": onTeam((*shmem.Team).Barrier),
	"Destroy": onTeam((*shmem.Team).Destroy),
	"Sort":    onTeam(func(t *shmem.Team) { dist.Sort(t, []int{1}) }),
}

func TestABlockedPETakesFramesIn(t *testing.T) {
	const count = 20_000 // many times what a tight ring takes
	for name, blocker := range blockers {
		for _, l := range []layout{{Size: 3, Tight: true}, {Size: 5, Hosts: 2, TwoHops: true, Tight: true}} {
			t.Run(fmt.Sprintf("%s/%+v", name, l), func(t *testing.T) {
				l.run(t, func(pe *shmem.PE) {
					block, release := blocker(pe)
					got := 0
					m := must.Get(dist.NewMailbox(pe, func(_ int, batch []int) {
						for _, v := range batch {
							check("message", v, got)
							got++
						}
					}))
					if pe.Rank() == 0 {
						time.Sleep(5 * time.Millisecond) // so that the others sleep
						for i := range count {
							m.Send(pe.Size()-1, i)
						}
						release()
					} else {
						block()
						check("messages handled meanwhile", got, 0)
					}
					m.Free()
					check("messages", shmem.ReduceValue(pe.World(), shmem.OpSum, got), count)
				})
			})
		}
	}
}

// In this layout PE 0 reaches PE 3 through PE 1, and the reply comes back through PE 2.
func TestABusyPEPassesFramesOn(t *testing.T) {
	l := layout{Size: 4, TwoHops: true}
	t.Run("Parallel", func(t *testing.T) {
		l.run(t, func(pe *shmem.PE) {
			block, release := blockers["WaitUntil"](pe)
			s, m := must.Get(dist.NewService(pe, func(int, []int, []int) {})), must.Get(dist.NewMailbox(pe, func(int, []int) {}))
			if pe.Rank() == 0 {
				time.Sleep(5 * time.Millisecond)
				s.Call(3, 0)
				release()
			} else {
				m.Parallel(1, func(int, *dist.Sender[int]) { block() })
			}
			m.Free()
		})
	})
	t.Run("Tasks", func(t *testing.T) {
		var replied atomic.Bool
		l.run(t, func(pe *shmem.PE) {
			s := must.Get(dist.NewService(pe, func(int, []int, []int) {}))
			dist.Tasks(pe, []int{pe.Rank()}, func(task int, stack []int) []int {
				time.Sleep(time.Millisecond)
				if task == 0 {
					s.Call(3, 0)
					replied.Store(true)
				} else if !replied.Load() {
					stack = append(stack, task)
				}
				return stack
			})
		})
	})
}

func TestABlockedPESendsWhatPollLeftBehind(t *testing.T) {
	layout{Size: 3, Tight: true}.run(t, func(pe *shmem.PE) {
		flag := must.Get(shmem.Alloc[int](pe, 1))
		var m *dist.Mailbox[[]byte]
		m = must.Get(dist.NewMailbox(pe, func(int, [][]byte) {
			if pe.Rank() == 0 {
				m.Send(1, make([]byte, 1<<20)) // in a handler, which does not wait for room
			} else {
				shmem.Store(flag.On(0), 0, 1)
			}
		}))
		if pe.Rank() == 0 {
			m.Send(0, nil)
			dist.Poll(pe)
			shmem.WaitUntil(flag, 0, shmem.EQ, 1)
		}
		m.Free()
	})
}

func TestABlockedPEQueuesLittleForOthers(t *testing.T) {
	const count, mostAhead = 50_000, 10_000
	var sent atomic.Int64
	layout{Size: 4, TwoHops: true, Tight: true}.run(t, func(pe *shmem.PE) {
		block, release := blockers["WaitUntil"](pe)
		m := must.Get(dist.NewMailbox(pe, func(int, []int) {}))
		switch pe.Rank() {
		case 0:
			for i := range count {
				m.Send(3, i) // through PE 1
				sent.Add(1)
			}
			release()
		case 3:
			time.Sleep(100 * time.Millisecond)
			check("the sender is held up", sent.Load() < mostAhead, true)
		default:
			block()
		}
		m.Free()
	})
}

func TestOneGoroutineMayBlockWhileAnotherSends(t *testing.T) {
	for _, l := range []layout{{Size: 3, Tight: true}, {Size: 5, Hosts: 2, TwoHops: true}} {
		l.run(t, func(pe *shmem.PE) {
			const rounds, count = 20, 2000
			flag, got, done := must.Get(shmem.Alloc[int](pe, 1)), 0, make(chan int)
			m := must.Get(dist.NewMailbox(pe, func(_ int, batch []int) { got += len(batch) }))
			go func() { done <- shmem.WaitUntil(flag, 0, shmem.EQ, 1) }()
			for round := range rounds {
				for i := range count * pe.Size() {
					m.Send(i%pe.Size(), i)
				}
				pe.Barrier()
				dist.Wait(pe)
				check("messages", got, (round+1)*count*pe.Size())
			}
			shmem.Store(flag.On(pe.Rank()), 0, 1)
			<-done
		})
	}
}

// PE 0 passes the end of a barrier on to PEs 8 to 15, unless it is busy.
func TestABusyHandlerKeepsNoOtherPEInABarrier(t *testing.T) {
	const size = 17
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(size))
	var left sync.WaitGroup
	left.Add(size - 1)
	isHandling := make(chan struct{})
	layout{Size: size}.run(t, func(pe *shmem.PE) {
		box := must.Get(dist.NewMailbox(pe, func(int, []int) {
			close(isHandling)
			left.Wait()
		}))
		if pe.Rank() == 1 {
			box.Send(0, 1)
			dist.Poll(pe)
			<-isHandling
		}
		pe.Barrier()
		if pe.Rank() != 0 {
			left.Done()
		}
		box.Free()
	})
}
