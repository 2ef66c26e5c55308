package lock

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/cleanup"
	"github.com/farside/farside/internal/host/job"
)

// A Handle is a Go program's, on a lock that all PEs share. The PE's goroutines
// queue among themselves first, so that only one of them is in the queue of PEs.
type Handle struct {
	block    *core.Block
	shared   protocol
	register *register
	queued   atomic.Int32 // goroutines that hold or want the lock
	// Only the goroutine at the head of the queue watches the job. It waits for the handoff, and the rest to be the head.
	head, signal chan struct{}
	handoff      atomic.Bool
	standIn      *standIn // or nil; belongs to the goroutine that is past that queue
}

// New returns a new lock. It is collective over the world.
func New(pe *core.PE, call string) (*Handle, error) {
	b, err := pe.Alloc(call, &core.Request{Size: Size, Zero: true})
	if err != nil {
		return nil, err
	}
	l := &Handle{block: b, register: registerOf(pe), head: make(chan struct{}, 1), signal: make(chan struct{}, 1)}
	l.register.hasHandles = true
	if pe.Network() == nil {
		l.shared = TicketAt(pe, mem.As[TicketWord](b.In(0)))
	} else {
		l.shared = QueueAt(pe, b.Ref(), true)
	}
	return l, nil
}

// Block returns the memory that the lock lives in.
func (l *Handle) Block() *core.Block { return l.block }

// Lock blocks until the caller holds the lock.
func (l *Handle) Lock(call string) {
	_ = l.LockContext(context.Background(), call) // nothing cancels it
}

// LockContext is Lock that returns the context's error, without the lock, if that is done first.
func (l *Handle) LockContext(ctx context.Context, call string) error {
	defer l.block.PE.Observe(event.Lock, call).End()
	l.block.PE.Self().RefuseInHandler(call)
	l.block.PE.Waiter().CleanUps.RunPostponed(cleanup.NoTeam)
	l.block.CheckLive(call)
	if err := ctx.Err(); err != nil {
		return err
	}
	if l.queued.Add(1) > 1 && !l.awaitHandoff(ctx, call) {
		l.withdraw()
		return ctx.Err()
	}
	var p position
	if s := l.standIn; s != nil && s.dismiss() {
		p = s.position
	} else {
		p = l.shared.enqueue(call)
	}
	l.standIn = nil
	err := l.shared.awaitPosition(ctx, call, p)
	if err != nil {
		l.standIn = l.startStandIn(call, p)
		l.dequeue()
		return err
	}
	l.noteTaken()
	return nil
}

func (l *Handle) noteTaken() {
	if tools := l.block.PE.Tools(); tools != nil {
		tools.Note(event.Step{Kind: event.Acquires, Name: uint64(l.block.Ref())})
	}
}

// awaitHandoff reports false if ctx is done first.
func (l *Handle) awaitHandoff(ctx context.Context, call string) bool {
	select {
	case l.head <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	defer func() { <-l.head }()
	c := waitFor(ctx, call)
	c.Signal = l.signal
	return l.block.PE.Waiter().Until(&c, l.takeHandoff, func() (string, job.Meeting) { return l.shared.Describe(), job.Meeting{} }, nil) == nil
}

func (l *Handle) takeHandoff() bool { return l.handoff.CompareAndSwap(true, false) }

// withdraw takes a goroutine that has had no handoff out of the queue.
func (l *Handle) withdraw() {
	for ; ; runtime.Gosched() {
		if n := l.queued.Load(); n > 1 && l.queued.CompareAndSwap(n, n-1) {
			return
		}
		if l.takeHandoff() { // the last in the queue must take the one that is on its way
			l.dequeue()
			return
		}
	}
}

// TryLock takes the lock if nobody holds or wants it, and reports whether it did.
func (l *Handle) TryLock(call string) bool {
	defer l.block.PE.Observe(event.Lock, call).End()
	l.block.PE.Waiter().CleanUps.RunPostponed(cleanup.NoTeam)
	l.block.CheckLive(call)
	isFirst := l.queued.CompareAndSwap(0, 1)
	taken := isFirst && l.shared.TryAcquire(call)
	if taken {
		l.noteTaken()
	} else if isFirst {
		l.dequeue()
	}
	return l.block.PE.Waiter().Polled(call, taken, l.shared.Describe)
}

// Unlock completes the operations on the default context and releases the lock.
func (l *Handle) Unlock(call string) {
	defer l.block.PE.Observe(event.Lock, call).End()
	l.block.CheckLive(call)
	if tools := l.block.PE.Tools(); tools != nil {
		tools.Note(event.Step{Kind: event.Completed, Name: uint64(core.DefaultContext)})
		tools.Note(event.Step{Kind: event.Releases, Name: uint64(l.block.Ref())})
	}
	l.shared.Release(call)
	l.dequeue()
}

func (l *Handle) dequeue() {
	if l.queued.Add(-1) > 0 {
		l.handoff.Store(true)
		select {
		case l.signal <- struct{}{}:
		default:
		}
	}
}

// Free ends the lock. It is collective over the world, like Block.Free.
func (l *Handle) Free(call string) {
	defer l.block.PE.Observe(event.Memory, call).End()
	l.block.MeetToFree(call) // until which another PE may need a stand-in to pass the lock on
	l.register.dismissStandIns(l)
	l.block.PE.Unobserved().Quiet(call, core.AllContexts) // nobody waits for what stand-ins have told each other
	l.block.Free(call)
}
