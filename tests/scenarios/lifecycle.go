package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func hello(pe *shmem.PE) { say(pe, "ranks", shmem.Gather(pe.World(), pe.Rank())) }

// parent runs a program that uses the library too, and leaves another running.
func parent(pe *shmem.PE) {
	output := must.Get(exec.Command(os.Args[0], "hello").CombinedOutput())
	say(pe, "child:", strconv.Quote(string(output)))
	must.Do(exec.Command("sleep", "60").Start())
	hello(pe)
}

func nestedInit() {
	for round := range 3 {
		pe := must.Get(shmem.Init())
		a := must.Get(shmem.Alloc[int](pe, 1))
		must.Get(shmem.Init()).Finalize()
		shmem.Add(a.On(0), 0, round+1) // the inner Finalize freed nothing
		pe.Barrier()
		sum, inside := a.Local()[0], pe.Initialized()
		pe.Finalize()
		pe.Finalize()
		say(pe, sum, inside, pe.Initialized())
	}
}

// exitAmidWork has PE 1 call Exit while the others compute, and make no call.
func exitAmidWork(pe *shmem.PE) {
	fmt.Println("working")
	pe.Barrier()
	if pe.Rank() == 1 {
		pe.Exit(must.Get(strconv.Atoi(os.Args[2])))
	}
	poll(func() bool { return false })
}

// wokenFromWithin blocks every PE for long enough to look like a deadlock,
// which PE 0 then ends by itself.
func wokenFromWithin(pe *shmem.PE) {
	const delay = 2 * time.Second
	flag, lock := must.Get(shmem.Alloc[int](pe, 1)), must.Get(shmem.NewLock(pe))
	wake := func() { shmem.Store(flag.On(0), 0, 1) }
	if pe.Rank() == 0 {
		switch os.Args[2] {
		case "goroutine":
			go func() { time.Sleep(delay); wake() }()
		case "timer":
			time.AfterFunc(delay, wake)
		case "lock":
			lock.Lock()
			go func() { time.Sleep(delay); lock.Unlock() }()
			lock.Lock()
			wake()
		}
		shmem.WaitUntil(flag, 0, shmem.EQ, 1)
	}
	if os.Args[3] == "Barrier" {
		pe.Barrier()
	}
	say(pe, "done")
}

// contend has two goroutines of each PE count to the same totals in several ways.
func contend(pe *shmem.PE) {
	const (
		added = iota
		swapped
		locked
		ticketSum
		counters
	)
	a, lock := must.Get(shmem.Alloc[int](pe, counters)), must.Get(shmem.NewLock(pe))
	totals, turns := a.On(0), must.Get(strconv.Atoi(os.Args[2]))
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			for range turns {
				shmem.Add(totals, ticketSum, shmem.FetchInc(totals, added))
			}
			for range turns {
				poll(func() bool {
					seen := shmem.Load(totals, swapped)
					return shmem.CompareSwap(totals, swapped, seen, seen+1) == seen
				})
			}
			for turn := range turns {
				if turn%2 == 0 || !lock.TryLock() {
					lock.Lock()
				}
				totals.Set(locked, totals.At(locked)+1)
				lock.Unlock()
			}
		})
	}
	group.Wait()
	pe.Barrier()
	say(pe, a.Local())
}

// ring passes each rank to the next PE, and sums what arrived.
func ring(pe *shmem.PE) {
	a := must.Get(shmem.Alloc[int](pe, 1))
	shmem.Store(a.On((pe.Rank()+1)%pe.Size()), 0, pe.Rank()+1)
	say(pe, shmem.ReduceValue(pe.World(), shmem.OpSum, shmem.WaitUntil(a, 0, shmem.NE, 0)))
}
