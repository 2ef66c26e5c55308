package goruntime

import (
	"runtime"
	"sync"
	"time"
)

// ReserveThreads leaves the runtime with n idle threads. It never ends one, and
// uses them before it asks the system for more.
func ReserveThreads(n int) {
	// Each goroutine holds a thread until all have one.
	var started, released sync.WaitGroup
	started.Add(n)
	for range n {
		released.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			started.Done()
			started.Wait()
		})
	}
	released.Wait()
	time.Sleep(10 * time.Millisecond) // until a thread has gone idle, the runtime starts another in its place
}

// mostThreadsWithP bounds the Ps, which cost memory and slow the scheduler's searches.
const mostThreadsWithP = 512

// cThreads is the most threads of C that have used Go at one time, and cThreadsWithP how many there are Ps for.
var cThreads, cThreadsWithP = 0, 1

// AddCThread sees to it that one more thread of C finds a P. One that returns to C keeps
// its own until the runtime's monitor takes it away, which is 10 ms later. Calls must not overlap.
func AddCThread() {
	if cThreads++; cThreads > cThreadsWithP && cThreadsWithP < mostThreadsWithP {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + cThreadsWithP)
		cThreadsWithP *= 2
	}
}
