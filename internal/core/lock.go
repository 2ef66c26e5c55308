package core

import (
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// A Lock is a Go program's handle on a lock that all PEs share. The PE's goroutines
// queue among themselves first, so that a PE has at most one ticket.
type Lock struct {
	block   *Block
	tickets TicketLock
	queued  atomic.Int32 // goroutines that hold or want the lock
	// Only the goroutine at the head of the queue watches the job. It waits for the handoff, and the rest to be the head.
	head, handoff chan struct{}
}

// NewLock returns the handle on a lock at the start of a zeroed block.
func NewLock(b *Block) *Lock {
	l := &Lock{block: b, tickets: b.PE.TicketLock(nil, b.Ref()), head: make(chan struct{}, 1), handoff: make(chan struct{}, 1)}
	if b.far == nil {
		l.tickets.word = mem.As[LockWord](b.In(0))
	}
	return l
}

// Block returns the memory that the lock lives in.
func (l *Lock) Block() *Block { return l.block }

// Lock blocks until the caller holds the lock.
func (l *Lock) Lock(call string) {
	defer l.block.PE.Observe(event.Lock, call).End()
	l.block.CheckLive(call)
	if l.queued.Add(1) > 1 {
		l.awaitHandoff(call)
	}
	l.tickets.Acquire(call)
}

func (l *Lock) awaitHandoff(call string) {
	l.head <- struct{}{}
	defer func() { <-l.head }()
	waiter := l.block.PE.self.Waiter
	waiter.LeaveIfEnded()
	w := waiter.Begin(call, wait.Lock)
	defer w.End()
	tick := time.NewTicker(wait.CheckEvery)
	defer tick.Stop()
	for {
		select {
		case <-l.handoff:
			return
		case <-tick.C:
			if w.Check(); w.Due() {
				w.Show(l.tickets.Describe(), job.Meeting{})
			}
		}
	}
}

// TryLock takes the lock if nobody holds or wants it, and reports whether it did.
func (l *Lock) TryLock(call string) bool {
	defer l.block.PE.Observe(event.Lock, call).End()
	l.block.CheckLive(call)
	isFirst := l.queued.CompareAndSwap(0, 1)
	taken := isFirst && l.tickets.TryAcquire(call)
	if isFirst && !taken {
		l.dequeue()
	}
	return l.block.PE.self.Waiter.Polled(call, taken, l.tickets.Describe)
}

// Unlock completes the operations on the default context and releases the lock.
func (l *Lock) Unlock(call string) {
	defer l.block.PE.Observe(event.Lock, call).End()
	l.block.checkNotGone(call) // programs defer this too, so it settles no clean-up
	l.tickets.Release(call)
	l.dequeue()
}

func (l *Lock) dequeue() {
	if l.queued.Add(-1) > 0 {
		l.handoff <- struct{}{}
	}
}
