package coll

import (
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/wait"
)

// To wake the worker takes as long as a small collective between hosts, and is in vain if Wait follows at once.
// So a worker that keeps finding its work taken looks by itself instead, after naps that double within these bounds.
const shortestNap, longestNap = 10 * time.Microsecond, time.Millisecond

// A worker is the goroutine that runs a queue while the program does something else. It
// ends when it has long been idle. The queue's mu guards all but the doorbell.
type worker struct {
	hasWorker, isDismissed bool
	wasCalled              bool // since it last looked
	doorbell               atomic.Uint32
}

func (q *Queue) callWorker() {
	q.wasCalled = true
	if !q.hasWorker {
		q.hasWorker = true
		q.Go(func() { q.self.Waiter.Behind(q.work) })
	}
}

// unlock wakes a worker that has been called. That may take the caller's core at once, and must not find mu held.
func (q *Queue) unlock() {
	isNeeded := q.wasCalled || q.isDismissed
	q.mu.Unlock()
	if isNeeded {
		sys.Ring(&q.doorbell)
	}
}

func (q *Queue) dismissWorker() {
	q.mu.Lock()
	defer q.unlock()
	q.isDismissed = true
}

// work sleeps in the kernel, not in Go's scheduler. So it keeps its thread, which gets a core as soon as it wakes.
func (q *Queue) work() {
	var thread sys.PromptThread
	defer thread.Release()
	for nap := shortestNap; ; {
		thread.Follow()
		switch r, wasCalled := q.claimForWorker(); {
		case r != nil:
			q.run(r)
			nap = shortestNap
		case wasCalled:
			q.self.Waiter.Rest(&q.doorbell, q.doorbell.Load(), nap)
			nap = min(2*nap, longestNap)
		case !q.awaitCall():
			return
		}
	}
}

func (q *Queue) claimForWorker() (r *Request, wasCalled bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	wasCalled, q.wasCalled = q.wasCalled, false
	if q.needsWorker() {
		q.isClaimed.Store(true)
		r = q.first
	}
	return r, wasCalled
}

// awaitCall reports false if none has come, and the worker must then end.
func (q *Queue) awaitCall() bool {
	seen := sys.Arm(&q.doorbell) // pairs with Ring in unlock
	q.mu.Lock()
	if !q.wasCalled && !q.isDismissed {
		q.mu.Unlock()
		q.self.Waiter.Rest(&q.doorbell, seen, wait.CheckEvery)
		q.mu.Lock()
	}
	defer q.mu.Unlock()
	q.hasWorker = q.wasCalled
	return q.hasWorker
}
