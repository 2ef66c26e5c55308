package wait

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

// neighbours returns two PEs that share the caller's CPU. The tests play the kernel, and run one within the other's yield or sleep.
func neighbours(t *testing.T) (a, b *Waiter) {
	t.Helper()
	runtime.LockOSThread() // for good, so that the pin ends with the test
	var one unix.CPUSet
	one.Set(sys.CPU())
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		t.Fatal(err)
	}
	queues := new(job.RunQueues)
	return &Waiter{runQueues: queues}, &Waiter{runQueues: queues}
}

func sleepThrough(meanwhile func()) sleeper {
	return func(*atomic.Uint32, uint32, time.Duration) { meanwhile() }
}

func TestYieldThatKeepsNobodyWaitingDoesNotSleep(t *testing.T) {
	a, b := neighbours(t)
	never := sleepThrough(func() { t.Error("a PE slept") })
	a.handOver(func() {}, never)
	b.handOver(func() {}, never)
	a.handOver(func() {
		b.handOver(func() { a.runQueue().Turns.Add(1) }, never) // as when a leaves
	}, never)
}

func TestYieldThatKeepsANeighbourWaitingSleeps(t *testing.T) {
	a, b := neighbours(t)
	for _, c := range []struct {
		name      string
		meanwhile func()
		wakes     bool
	}{
		{"yields", func() { a.handOver(func() {}, sleepThrough(func() {})) }, true},
		{"sleeps", a.handBack, true},
		{"has moved", func() {
			a.lastRunQueue.Store(b.runQueue())
			a.runQueues = new(job.RunQueues)
			a.runQueue()
		}, true},
		{"computes", func() {}, false},
	} {
		q := b.runQueue()
		q.Yielders.Store(1) // a waits for the CPU
		slept := false
		wasWoken := b.handOver(func() {}, sleepThrough(func() {
			slept = true
			c.meanwhile()
		}))
		if !slept || wasWoken != c.wakes || q.Yielders.Load() != 1 {
			t.Errorf("a neighbour that %s: slept %v, woken %v, %d yielders left", c.name, slept, wasWoken, q.Yielders.Load())
		}
	}
}
