package main

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// computeAmidRequests has each PE in turn spin with no call, until the others' Wait has returned.
func computeAmidRequests(pe *shmem.PE) {
	finished := must.Get(shmem.Alloc[int64](pe, pe.Size()))
	total := 0
	for busy := range pe.Size() {
		small, large := []int{1}, make([]int, 100_000)
		large[99_999] = 1
		requests := []*shmem.Request{
			shmem.StartReduce(pe.World(), shmem.OpSum, small, small), shmem.StartBarrier(pe.World()), shmem.StartReduce(pe.World(), shmem.OpSum, large, large),
		}
		for pe.Rank() == busy && atomic.LoadInt64(&finished.Local()[busy]) < int64(pe.Size()-1) {
			continue
		}
		for _, request := range requests {
			request.Wait()
		}
		shmem.Inc(finished.On(busy), busy)
		total += small[0] + large[99_999]
	}
	say(pe, total)
}

// callAmidRequests has PE 0 start only once the others, which wait or test, have answered it.
func callAmidRequests(pe *shmem.PE) {
	echo := must.Get(dist.NewService(pe, func(_ int, requests, replies []int) { copy(replies, requests) }))
	for _, n := range []int{1, 100_000} {
		v := make([]int, n)
		for rank := 1; pe.Rank() == 0 && rank < pe.Size(); rank++ {
			time.Sleep(5 * time.Millisecond) // in which they fall asleep
			v[0] += echo.Call(rank, 2*rank)
		}
		request := shmem.StartReduce(pe.World(), shmem.OpSum, v, v)
		switch pe.Rank() {
		case 1:
			poll(request.Test)
		case 2:
			time.Sleep(time.Millisecond) // in which the worker takes the request
		}
		request.Wait()
		say(pe, v[0])
	}
}

// stuckInRequest has PE 0 wait for a request, which PE 1 has started, and PE 2 starts late.
func stuckInRequest(pe *shmem.PE) {
	flag, v := must.Get(shmem.Alloc[int](pe, 1)), []int{1}
	time.AfterFunc(pastPatience, func() { shmem.Store(flag.On(pe.Rank()), 0, 1) })
	if pe.Rank() == 2 {
		shmem.WaitUntil(flag, 0, shmem.EQ, 1)
	}
	request := shmem.StartReduce(pe.World(), shmem.OpSum, v, v)
	if pe.Rank() == 1 {
		shmem.WaitUntil(flag, 0, shmem.EQ, 1)
	}
	request.Wait()
	say(pe, v[0])
}

// leaveOpen has PE 1 forget a request, and go on in the named way.
func leaveOpen(pe *shmem.PE) error {
	team := must.Get(pe.World().Split(0, 0))
	if os.Args[2] != "Finalize" {
		defer team.Destroy()
	}
	request := shmem.StartBarrier(team)
	if pe.Rank() != 1 {
		request.Wait()
	} else if os.Args[2] == "error" {
		return errInput
	}
	return nil
}
