package wait

import (
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

// LongestHandover ends the sleep of a thread whose neighbour does not yield in return. It is about as long as a yield can take.
// A timer that is due before the kernel's next tick would double the sleep's cost.
const LongestHandover = 4 * time.Millisecond

type sleeper = func(word *atomic.Uint32, seen uint32, timeout time.Duration)

// handOver is a yield among PEs in different scheduling groups. Linux lets a thread yield only within its group, and
// may run that on to the end of its time slice. So if another PE waits for this CPU and has not got it, the caller
// sleeps until that one yields in turn. It reports whether that is how it came back.
func (pe *Waiter) handOver(yield func(), sleep sleeper) (wasWoken bool) {
	q := pe.runQueue()
	q.Yielders.Add(1)
	turn := q.Turns.Add(1)
	if !sys.Ring(&q.Doorbell) { // where one has had to sleep, a yield is no use
		yield()
	}
	if q.Turns.Load() == turn && q.Yielders.Load() > 1 {
		seen := sys.Arm(&q.Doorbell) // pairs with Ring above
		if q.Turns.Load() == turn {
			sleep(&q.Doorbell, seen, LongestHandover)
			wasWoken = q.Doorbell.Load() != seen
		}
	}
	q.Yielders.Add(^uint32(0))
	q.Turns.Add(1)
	return wasWoken
}

// runQueue returns that of the caller's CPU. If the PE has moved, it wakes those that it left behind.
func (pe *Waiter) runQueue() *job.RunQueue {
	q := &pe.runQueues[sys.CPU()%len(pe.runQueues)]
	if last := pe.lastRunQueue.Swap(q); last != q && last != nil {
		sys.Ring(&last.Doorbell)
	}
	return q
}

// handBack wakes those that have handed over the CPU, which the caller is about to leave idle.
func (pe *Waiter) handBack() {
	if pe.runQueues != nil {
		sys.Ring(&pe.runQueue().Doorbell)
	}
}
