package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// blockingCall returns the named call, which blocks until PE late has called release.
func blockingCall(pe *shmem.PE, name string, late int) (block, release func()) {
	world := pe.World()
	flags, spare := must.Get(shmem.Alloc[int](pe, 1)), must.Get(shmem.Alloc[int](pe, 1))
	lock := must.Get(shmem.NewLock(pe))
	team := must.Get(world.SplitStrided(0, 1, pe.Size()))
	if pe.Rank() == late && strings.HasSuffix(name, "Lock") {
		lock.Lock()
	}
	pe.Barrier()

	one, each := []int{1}, make([]int, pe.Size())
	if call, ok := map[string]func(){
		"Barrier":       pe.Barrier,
		"Sync":          team.Sync,
		"Finalize":      pe.Finalize,
		"Alloc":         func() { must.Get(shmem.Alloc[int](pe, 1)) },
		"Resize":        func() { must.Do(spare.Resize(100)) },
		"Free":          spare.Free,
		"SplitStrided":  func() { must.Get(world.SplitStrided(0, 1, 2)) },
		"Split2D":       func() { _, _, err := world.Split2D(2); must.Do(err) },
		"Destroy":       team.Destroy,
		"Broadcast":     func() { shmem.Broadcast(world, late, one, one) },
		"Collect":       func() { shmem.Collect(world, one) },
		"FixedCollect":  func() { shmem.FixedCollect(world, each, one) },
		"Gather":        func() { shmem.Gather(world, 1) },
		"AllToAll":      func() { shmem.AllToAll(world, each, each) },
		"Exchange":      func() { shmem.Exchange(world, make([][]int, pe.Size())) },
		"Reduce":        func() { shmem.Reduce(world, shmem.OpSum, one, one) },
		"StartReduce":   func() { shmem.StartReduce(world, shmem.OpSum, one, one).Wait() },
		"ReduceValue":   func() { shmem.ReduceValue(world, shmem.OpSum, 1) },
		"ReduceFunc":    func() { shmem.ReduceFunc(world, func(a, b int) int { return a + b }, one, one) },
		"InclusiveScan": func() { shmem.InclusiveScan(world, shmem.OpSum, one, one) },
		"ExclusiveScan": func() { shmem.ExclusiveScan(world, shmem.OpSum, one, one) },
	}[name]; ok {
		return call, call
	}
	switch name {
	case "Lock":
		return func() { lock.Lock(); defer lock.Unlock() }, lock.Unlock
	case "TryLock":
		return func() { poll(lock.TryLock); lock.Unlock() }, lock.Unlock
	}
	return waitOn(flags, name), func() {
		for rank := range pe.Size() {
			shmem.Store(flags.On(rank), 0, 1)
		}
	}
}

func waitOn(flags *shmem.Array[int], name string) func() {
	one := []int{1}
	return map[string]func(){
		"WaitUntil":           func() { shmem.WaitUntil(flags, 0, shmem.EQ, 1) },
		"WaitUntilAll":        func() { shmem.WaitUntilAll(flags, nil, shmem.EQ, 1) },
		"WaitUntilAny":        func() { shmem.WaitUntilAny(flags, nil, shmem.EQ, 1) },
		"WaitUntilSome":       func() { shmem.WaitUntilSome(flags, nil, shmem.EQ, 1, nil) },
		"WaitUntilAllVector":  func() { shmem.WaitUntilAllVector(flags, nil, shmem.EQ, one) },
		"WaitUntilAnyVector":  func() { shmem.WaitUntilAnyVector(flags, nil, shmem.EQ, one) },
		"WaitUntilSomeVector": func() { shmem.WaitUntilSomeVector(flags, nil, shmem.EQ, one, nil) },
		"WaitUntilContext": func() {
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			must.Get(shmem.WaitUntilContext(ctx, flags, 0, shmem.EQ, 1))
		},
		"Test": func() { poll(func() bool { return shmem.Test(flags, 0, shmem.EQ, 1) }) },
	}[name]
}

func poll(done func() bool) {
	for !done() {
	}
}

// announce tells the test that this PE is in place.
func announce() { fmt.Println("PE", os.Getenv("FARSIDE_PE"), "is process", os.Getpid()) }

// announceOnceBlocked announces when the main goroutine has gone to sleep in a
// call, or polls. It then leaves no goroutine that might yet end the wait.
func announceOnceBlocked() {
	go func() {
		stacks := make([]byte, 16<<10)
		for ; ; time.Sleep(5 * time.Millisecond) {
			text := string(stacks[:runtime.Stack(stacks, true)])
			if strings.Contains(text, "(*Call).block(") || strings.Contains(text, "main.poll(") {
				announce()
				return
			}
		}
	}()
}

// awaitCue announces, and returns when the test has sent SIGUSR1.
func awaitCue() {
	cue := make(chan os.Signal, 1)
	signal.Notify(cue, syscall.SIGUSR1)
	announce()
	<-cue
}

// leaveWhileOthersBlock has all but PE 1 block in a call. On its cue, PE 1 leaves in the given way.
func leaveWhileOthersBlock() {
	call, how := os.Args[2], os.Args[3]
	if call == "Init" {
		if os.Getenv("FARSIDE_PE") != "1" {
			announceOnceBlocked()
		} else {
			awaitCue()
			if how != "join" {
				return
			}
		}
		run(func(pe *shmem.PE) { say(pe, "done") })
		return
	}
	run(func(pe *shmem.PE) {
		block, release := blockingCall(pe, call, 1)
		if pe.Rank() != 1 {
			announceOnceBlocked()
			block()
			say(pe, "done")
			return
		}
		awaitCue()
		switch how {
		case "join":
			release()
		case "os.Exit":
			os.Exit(0)
		case "Exit(0)":
			pe.Exit(0)
		case "Exit(7)":
			pe.Exit(7)
		case "panic":
			panic("out of luck")
		case "return":
		}
	})
}

// blockAlone has PE 1 block in a call, for which the others are late.
func blockAlone() {
	call := os.Args[2]
	if call == "Init" {
		if os.Getenv("FARSIDE_PE") != "1" {
			awaitCue()
		}
		announceOnceBlocked()
		run(func(*shmem.PE) {})
		return
	}
	run(func(pe *shmem.PE) {
		block, _ := blockingCall(pe, call, 0)
		if pe.Rank() != 1 {
			awaitCue()
		}
		announceOnceBlocked()
		block()
	})
}
