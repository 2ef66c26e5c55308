package core

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// LockSize is the number of symmetric bytes that a lock needs.
const LockSize = 8

// A PELock is how a PE takes a lock that all PEs share.
type PELock interface {
	// TryAcquire takes the lock if nobody holds or wants it, and reports whether it did.
	TryAcquire(call string) bool
	// Release completes the operations on the default context, and passes the lock on.
	Release(call string)
	// Describe says who holds the lock, for a hang report.
	Describe() string

	// A PE that waits calls enqueue and then awaitPlace. If that is cancelled, the PE keeps its place.
	enqueue(call string) place
	awaitPlace(ctx context.Context, call string, p place) error
	// passOn gives up a place if its turn has come, and reports whether it did.
	passOn(call string, p place) bool
}

// A place is a PE's in the queue of a lock.
type place struct {
	ticket uint16 // of a TicketLock
	// In a QueueLock, the PE before it or -1, and whether that had finalized with the lock.
	before   int
	isOrphan bool
}

const (
	notHeld     = "this PE does not hold the lock"
	heldAlready = "this PE holds the lock already"
	abandonedBy = "PE %d finalized while it held the lock"
)

// A Lock is a Go program's handle on a lock that all PEs share. The PE's goroutines
// queue among themselves first, so that only one of them is in the queue of PEs.
type Lock struct {
	block  *Block
	shared PELock
	queued atomic.Int32 // goroutines that hold or want the lock
	// Only the goroutine at the head of the queue watches the job. It waits for the handoff, and the rest to be the head.
	head, handoff chan struct{}
	standIn       *standIn // or nil; belongs to the goroutine that is past that queue
}

// NewLock returns the handle on a lock at the start of a zeroed block.
func NewLock(b *Block) *Lock {
	l := &Lock{block: b, head: make(chan struct{}, 1), handoff: make(chan struct{}, 1)}
	if b.far == nil {
		l.shared = b.PE.TicketLock(mem.As[LockWord](b.In(0)))
	} else {
		l.shared = b.PE.QueueLock(b.Ref(), true)
	}
	return l
}

// Block returns the memory that the lock lives in.
func (l *Lock) Block() *Block { return l.block }

// Lock blocks until the caller holds the lock.
func (l *Lock) Lock(call string) {
	_ = l.LockContext(context.Background(), call) // nothing cancels it
}

// LockContext is Lock that returns the context's error, without the lock, if that is done first.
func (l *Lock) LockContext(ctx context.Context, call string) error {
	defer l.block.PE.Observe(event.Lock, call).End()
	l.block.CheckLive(call)
	l.block.PE.RefuseInHandler(call)
	if err := ctx.Err(); err != nil {
		return err
	}
	if l.queued.Add(1) > 1 && !l.awaitHandoff(ctx, call) {
		l.withdraw()
		return ctx.Err()
	}
	var p place
	if s := l.standIn; s != nil && s.dismiss() {
		p = s.place
	} else {
		p = l.shared.enqueue(call)
	}
	l.standIn = nil
	err := l.shared.awaitPlace(ctx, call, p)
	if err != nil {
		l.standIn = l.startStandIn(call, p)
		l.dequeue()
		return err
	}
	l.noteTaken()
	return nil
}

func (l *Lock) noteTaken() {
	if w := l.block.PE.witness; w != nil {
		w.Acquire(uint64(l.block.Ref()))
	}
}

// awaitHandoff reports false if ctx is done first.
func (l *Lock) awaitHandoff(ctx context.Context, call string) bool {
	select {
	case l.head <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	defer func() { <-l.head }()
	waiter := l.block.PE.self.Waiter
	waiter.LeaveIfEnded()
	w := waiter.Begin(call, lockWait(ctx))
	defer w.End()
	tick := time.NewTimer(wait.CheckEvery)
	defer tick.Stop()
	for {
		select {
		case <-l.handoff:
			return true
		case <-ctx.Done():
			return false
		case <-tick.C:
			tick.Reset(w.Pause())
			if w.Due() {
				w.Show(l.shared.Describe(), job.Meeting{})
			}
		}
	}
}

func lockWait(ctx context.Context) wait.Kind {
	if ctx.Done() != nil {
		return wait.Cancellable
	}
	return wait.Lock
}

// withdraw takes a goroutine that has had no handoff out of the queue.
func (l *Lock) withdraw() {
	for ; ; runtime.Gosched() {
		if n := l.queued.Load(); n > 1 && l.queued.CompareAndSwap(n, n-1) {
			return
		}
		select {
		case <-l.handoff: // the last in the queue must take the one that is on its way
			l.dequeue()
			return
		default:
		}
	}
}

// TryLock takes the lock if nobody holds or wants it, and reports whether it did.
func (l *Lock) TryLock(call string) bool {
	defer l.block.PE.Observe(event.Lock, call).End()
	l.block.CheckLive(call)
	isFirst := l.queued.CompareAndSwap(0, 1)
	taken := isFirst && l.shared.TryAcquire(call)
	if taken {
		l.noteTaken()
	} else if isFirst {
		l.dequeue()
	}
	return l.block.PE.self.Waiter.Polled(call, taken, l.shared.Describe)
}

// Unlock completes the operations on the default context and releases the lock.
func (l *Lock) Unlock(call string) {
	defer l.block.PE.Observe(event.Lock, call).End()
	l.block.checkNotGone(call) // programs defer this too, so it settles no clean-up
	if w := l.block.PE.witness; w != nil {
		w.Completed(DefaultContext)
		w.Release(uint64(l.block.Ref()))
	}
	l.shared.Release(call)
	l.dequeue()
}

func (l *Lock) dequeue() {
	if l.queued.Add(-1) > 0 {
		l.handoff <- struct{}{}
	}
}

// Free ends the lock. It is collective over the world, like Block.Free.
func (l *Lock) Free(call string) {
	defer l.block.PE.Observe(event.Memory, call).End()
	l.block.PE.cleanUp(call, l)
}

func (l *Lock) beginCleanUp(call string) bool {
	if !l.block.arriveToFree(call) {
		return false
	}
	l.release(call)
	return true
}

func (l *Lock) finishCleanUp(call string) {
	l.block.PE.world.group.AwaitRest(l.block.freeing())
	l.release(call)
}

// release follows the barrier of Free, until which another PE may need a stand-in to pass the lock on.
func (l *Lock) release(call string) {
	pe := l.block.PE
	defer pe.world.group.Leave()
	pe.dismissStandIns(call, l.block.freeing(), l)
	l.block.Release(call)
}
