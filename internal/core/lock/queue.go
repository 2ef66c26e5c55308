package lock

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// A queueWord is one PE's copy of a Queue. All zero is unlocked.
type queueWord struct {
	// node has the flags below, and in its low half the rank plus one of the PE that is next in the queue.
	node atomic.Uint32
	// The tail follows. At the lock's home, that is the rank plus one of the last PE in the queue.
	_ uint32
}

const (
	tailOffset = 4
	nextMask   = 1<<16 - 1
)

const notZero = "the lock's memory was overwritten, or is not zero on every PE"

// The flags of a node.
const (
	queued    = 1 << (16 + iota) // by its owner, whose other threads then wait
	granted                      // by the PE before it, or by the owner if there was none
	abandoned                    // by its owner, which has finalized with the lock
	orphaned                     // by the PE before it, which has done that
)

// A Queue is the lock of a job on several hosts, after Mellor-Crummey and Scott. A PE
// joins the queue at the lock's home, tells the one before it, and waits on its own memory.
type Queue struct {
	pe   *core.PE
	at   heap.Ref
	home int
	word *queueWord
}

// QueueAt returns the lock at an address. Homes are spread over the PEs, unless not all of them have that address.
func QueueAt(pe *core.PE, at heap.Ref, onEveryPE bool) Queue {
	l := Queue{pe: pe, at: at, word: mem.As[queueWord](pe.NearBytes(core.Target{At: at, Rank: pe.Rank()}, Size))}
	if onEveryPE {
		l.home = int(core.Mix(0, uint64(at)) % uint64(pe.Size()))
	}
	return l
}

func (l Queue) self() uint32 { return uint32(l.pe.Rank() + 1) }

func (l Queue) homeTail() core.Target { return core.Target{At: l.at + tailOffset, Rank: l.home} }

func (l Queue) fetch(call string, at core.Target, op core.AtomicOp, operand, expected uint32) (old uint32) {
	l.pe.Network().Atomic(call, at, core.Atomic{Op: op, Width: 4, Operand: uint64(operand), Expected: uint64(expected)}, borrow.Hide(mem.BytesOf(&old)), core.Blocking)
	return old
}

// tellNext sets a flag for the PE that a node names, if it names one.
func (l Queue) tellNext(call string, node, flag uint32) {
	if next := int(node & nextMask); next != 0 {
		l.tell(call, next-1, flag)
	}
}

// tell sets bits in another PE's node.
func (l Queue) tell(call string, rank int, bits uint32) {
	l.pe.Network().Notify(call, core.Target{At: l.at, Rank: rank}, core.Atomic{Op: core.AtomicOr, Width: 4, Operand: uint64(bits)})
}

func (l Queue) await(call string, ready func() bool, hopeless func() string) {
	_ = l.awaitContext(context.Background(), call, ready, hopeless) // nothing cancels it
}

func (l Queue) awaitContext(ctx context.Context, call string, ready func() bool, hopeless func() string) error {
	c := waitFor(ctx, call)
	return l.pe.Waiter().Until(&c, ready, func() (string, job.Meeting) { return l.Describe(), job.Meeting{} }, func(time.Duration) string {
		if hopeless == nil || c.Kind == wait.Cancellable {
			return ""
		}
		return hopeless()
	})
}

// takeNode reports false if another thread of this PE is using the node.
func (l Queue) takeNode() bool { return l.word.node.CompareAndSwap(0, queued) }

// Acquire blocks until this PE holds the lock.
func (l Queue) Acquire(call string) {
	_ = l.awaitPosition(context.Background(), call, l.enqueue(call)) // nothing cancels it
}

func (l Queue) enqueue(call string) position {
	for !l.takeNode() {
		if node := l.word.node.Load(); node != 0 && node&queued == 0 {
			panic(l.pe.Faultf(call, notZero))
		}
		l.await(call, func() bool { return l.word.node.Load()&queued == 0 }, func() string {
			if l.word.node.Load()&granted != 0 && l.pe.Waiter().Alone() {
				return heldAlready
			}
			return ""
		})
	}
	before := int(l.fetch(call, l.homeTail(), core.AtomicSwap, l.self(), 0)) - 1
	if before >= l.pe.Size() {
		panic(l.pe.Faultf(call, notZero))
	}
	if before >= 0 {
		l.tell(call, before, l.self())
	}
	return position{before: before}
}

func (l Queue) isGranted() bool { return l.word.node.Load()&granted != 0 }

func (l Queue) awaitPosition(ctx context.Context, call string, p position) error {
	if p.before >= 0 {
		hasAsked := false // once is enough: if the PE before finalizes after it has heard of this one, it says so
		err := l.awaitContext(ctx, call, l.isGranted, func() string {
			hadAbandoned := !hasAsked && l.fetch(call, core.Target{At: l.at, Rank: p.before}, core.AtomicLoad, 0, 0)&abandoned != 0
			hasAsked = true
			if hadAbandoned || l.word.node.Load()&orphaned != 0 {
				return fmt.Sprintf(abandonedBy, p.before)
			}
			return ""
		})
		if err != nil {
			return err
		}
	}
	l.hold()
	return nil
}

func (l Queue) passOn(call string, _ position) bool {
	isGranted := l.isGranted()
	if isGranted {
		l.leaveQueue(call)
	}
	return isGranted
}

// TryAcquire implements protocol.
func (l Queue) TryAcquire(call string) bool {
	if !l.takeNode() {
		return false
	}
	taken := l.fetch(call, l.homeTail(), core.AtomicCompareSwap, l.self(), 0) == 0
	if taken {
		l.hold()
	} else {
		l.leaveNode()
	}
	return taken
}

func (l Queue) hold() {
	l.word.node.Or(granted)
	l.remember(true)
}

func (l Queue) leaveNode() {
	l.word.node.Store(0)
	l.pe.Job().PEInfo(l.pe.Rank()).Ring()
}

// Release implements protocol. It leaves all zeros behind, so an unlocked lock may be moved.
func (l Queue) Release(call string) {
	if !l.isGranted() {
		panic(l.pe.Faultf(call, notHeld))
	}
	l.pe.Unobserved().Quiet(call, core.DefaultContext)
	l.remember(false)
	l.leaveQueue(call)
}

func (l Queue) leaveQueue(call string) {
	hasNext := func() bool { return l.word.node.Load()&nextMask != 0 }
	if hasNext() || l.fetch(call, l.homeTail(), core.AtomicCompareSwap, 0, l.self()) != l.self() {
		l.await(call, hasNext, nil)
		l.tellNext(call, l.word.node.Load(), granted)
	}
	l.leaveNode()
	l.pe.Network().Poll(false) // which lets a waiter's request in before this PE's next
}

func (l Queue) remember(holds bool) {
	r := registerOf(l.pe)
	r.Lock()
	defer r.Unlock()
	if holds {
		r.held[l.at] = l
	} else {
		delete(r.held, l.at)
	}
	l.pe.Job().PEInfo(l.pe.Rank()).ShowLock(uint64(l.at), holds)
}

// Describe implements protocol.
func (l Queue) Describe() string {
	if holder := l.pe.Job().LockHolder(uint64(l.at)); holder >= 0 {
		return heldBy(holder)
	}
	return "for a lock"
}

// abandon tells those who wait that this PE finalizes with the lock, for them to report.
func (l Queue) abandon(call string) {
	// The lock may have been freed, and its memory reused or unmapped.
	if _, mapped := l.pe.Heap().Locate(mem.BytesOf(l.word)); mapped && l.word.node.Load()&^nextMask == queued|granted {
		l.tellNext(call, l.word.node.Or(abandoned), orphaned)
	}
}
