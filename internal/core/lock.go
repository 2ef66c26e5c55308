package core

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// LockSize is the number of symmetric bytes that a lock needs. PE 0's are used.
const LockSize = 8

const (
	heldAlready = "this PE holds the lock already"
	notHeld     = "this PE does not hold the lock"
	abandoned   = "PE %d finalized while it held the lock"
)

// A LockWord serves PEs in the order of their tickets. All zero is unlocked.
type LockWord struct {
	// turn holds the ticket being served in its low half, and in its high half
	// the holder's rank plus one, once that PE has noticed. Only it writes.
	turn atomic.Uint32
	next atomic.Uint32 // anyone adds 1; the low half of the old value is its ticket
}

// For the race detector, only an unlock comes before the next holder. Being in the queue orders nothing.

func (word *LockWord) takeTicket() (ticket uint16) {
	race.Unordered(func() { ticket = uint16(word.next.Add(1) - 1) })
	return ticket
}

func (word *LockWord) takeTicketIfServed() (ticket uint16, taken bool) {
	race.Unordered(func() {
		next := word.next.Load()
		ticket = uint16(next)
		taken = ticket == uint16(word.turn.Load()) && word.next.CompareAndSwap(next, next+1)
	})
	if taken {
		race.Acquire(&word.turn)
	}
	return ticket, taken
}

// Describe says who holds the lock.
func (word *LockWord) Describe() string { return describeHolder(int(word.turn.Load()>>16) - 1) }

func describeHolder(rank int) string {
	if rank < 0 {
		return "for a lock that is passing to another PE"
	}
	return fmt.Sprintf("for a lock that PE %d holds", rank)
}

// A Lock is one PE's handle on a lock that all PEs share. The PE's goroutines
// queue among themselves first, so that a PE has at most one ticket.
type Lock struct {
	block  *Block
	word   *LockWord    // nil in a job on several hosts
	queued atomic.Int32 // goroutines that hold or want the lock
	// Only the goroutine at the head of the queue watches the job. It waits for the handoff, and the rest for its place.
	head, handoff chan struct{}
}

// NewLock returns the handle on a lock at the start of a zeroed block.
func NewLock(b *Block) *Lock {
	l := &Lock{block: b, head: make(chan struct{}, 1), handoff: make(chan struct{}, 1)}
	if b.Far == nil {
		l.word = mem.As[LockWord](b.In(0))
	}
	return l
}

// Block returns the memory that the lock lives in.
func (l *Lock) Block() *Block { return l.block }

// Lock blocks until the caller holds the lock.
func (l *Lock) Lock(call string) {
	l.block.CheckLive(call)
	if l.queued.Add(1) > 1 {
		l.awaitHandoff(call)
	}
	if l.word == nil {
		l.block.PE.LockFar(call, l.block.Ref())
		return
	}
	ticket := l.word.takeTicket()
	if uint16(l.word.turn.Load()) != ticket {
		l.block.PE.AwaitTurn(call, l.word, ticket)
	}
	l.claim(ticket)
}

func (l *Lock) claim(ticket uint16) { atom.StoreRelease32(&l.word.turn, l.holding(ticket)) }

func (l *Lock) holding(ticket uint16) uint32 { return uint32(l.block.PE.Rank()+1)<<16 | uint32(ticket) }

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
				w.Show(l.describe(), job.Meeting{})
			}
		}
	}
}

// LockChannels is how many futex channels sleepers are spread over, so that an unlock wakes few besides the next.
const LockChannels = 32

func channelOf(ticket uint16) uint32 { return 1 << (ticket % LockChannels) }

// AwaitTurn blocks until a lock serves the given ticket.
func (pe *PE) AwaitTurn(call string, word *LockWord, ticket uint16) {
	j := pe.self.Job
	w := pe.self.Waiter.Begin(call, wait.Lock)
	for {
		turn := word.turn.Load()
		if uint16(turn) == ticket {
			break
		}
		if w.Spin() {
			// Those far back in the queue stay off the cache line meanwhile.
			for ahead := ticket - uint16(turn); ahead > 1 && !j.Crowded(); ahead-- {
				atom.Relax()
			}
			continue
		}
		if w.Due() {
			w.Show(word.Describe(), job.Meeting{})
		}
		j.LockSleepers().Add(1) // pairs with the load in Unlock
		check := w.Sleep(&word.turn, turn, channelOf(ticket))
		j.LockSleepers().Add(^uint32(0))
		switch holder := int(turn>>16) - 1; {
		case !check || holder < 0 || holder >= j.Size():
		case j.State(holder) >= job.Finalizing && word.turn.Load() == turn:
			w.Fail(abandoned, holder)
		case holder == pe.Rank() && pe.self.Waiter.Alone() && word.turn.Load() == turn:
			w.Fail(heldAlready)
		}
	}
	w.End()
}

// TryLock takes the lock if nobody holds or wants it, and reports whether it did.
func (l *Lock) TryLock(call string) bool {
	l.block.CheckLive(call)
	return l.block.PE.self.Waiter.Polled(call, l.tryLock(), l.describe)
}

func (l *Lock) tryLock() bool {
	if !l.queued.CompareAndSwap(0, 1) {
		return false
	}
	if !l.tryTicket() {
		l.dequeue()
		return false
	}
	return true
}

func (l *Lock) tryTicket() bool {
	if l.word == nil {
		return l.block.PE.TryLockFar(l.block.Ref())
	}
	ticket, taken := l.word.takeTicketIfServed()
	if taken {
		l.claim(ticket)
	}
	return taken
}

func (l *Lock) describe() string {
	if l.word == nil {
		return l.block.PE.DescribeFarLock(l.block.Ref())
	}
	return l.word.Describe()
}

// Unlock completes the operations on the default context and releases the lock.
func (l *Lock) Unlock(call string) {
	pe := l.block.PE
	l.block.checkNotGone(call) // programs defer this too, so it settles no clean-up
	if l.word == nil {
		pe.UnlockFar(call, l.block.Ref())
		l.dequeue()
		return
	}
	turn := l.word.turn.Load()
	ticket := uint16(turn)
	if turn != l.holding(ticket) {
		panic(pe.Faultf(call, notHeld))
	}
	if !pe.immediate {
		pe.transport.Quiet(DefaultContext)
	}
	l.word.turn.Store(uint32(ticket + 1)) // publishes the holder's stores; pairs with the loads in Lock
	if pe.self.Job.LockSleepers().Load() != 0 && uint16(l.word.next.Load()) != ticket+1 {
		sys.Wake(&l.word.turn, channelOf(ticket+1))
	}
	l.dequeue()
}

func (l *Lock) dequeue() {
	if l.queued.Add(-1) > 0 {
		l.handoff <- struct{}{}
	}
}
