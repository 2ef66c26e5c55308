package core

import (
	"sync"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// In a job on several hosts a LockWord is reached by the network's atomics.
// A holder's name would cost a round trip, so it is written only if the holder finalizes.

const (
	// nextTicket adds to LockWord.next, whose carry falls off the end of the word.
	nextTicket = 1 << 32
	// A waiter looks again after about the time that those before it need.
	handoffTime = 25 * time.Microsecond
)

// farLocks holds the tickets of the locks that a PE has.
type farLocks struct {
	mu   sync.Mutex
	held map[heap.Ref]uint16
}

func (pe *PE) holdFar(at heap.Ref, ticket uint16) {
	f := &pe.far
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.held == nil {
		f.held = map[heap.Ref]uint16{}
	}
	f.held[at] = ticket
	pe.self.Job.PEInfo(pe.Rank()).ShowLock(uint64(at), true)
}

func (pe *PE) farTicket(at heap.Ref, release bool) (ticket uint16, held bool) {
	f := &pe.far
	f.mu.Lock()
	defer f.mu.Unlock()
	if ticket, held = f.held[at]; release {
		delete(f.held, at)
		pe.self.Job.PEInfo(pe.Rank()).ShowLock(uint64(at), false)
	}
	return ticket, held
}

func (pe *PE) fetchLockWord(at heap.Ref, a Atomic) (word uint64) {
	a.Width = LockSize
	pe.network.Atomic(Target{At: at}, a, mem.Borrow(mem.BytesOf(&word)), Blocking)
	return word
}

func (pe *PE) setTurn(at heap.Ref, turn uint64) {
	pe.network.Atomic(Target{At: at}, Atomic{Op: AtomicSwap, Width: 4, Operand: turn}, nil, Blocking)
}

// LockFar blocks until this PE holds the lock whose word is at the given place on PE 0.
func (pe *PE) LockFar(call string, at heap.Ref) {
	word := pe.fetchLockWord(at, Atomic{Op: AtomicAdd, Operand: nextTicket})
	ticket := uint16(word >> 32)
	w := pe.self.Waiter.Begin(call, wait.Lock)
	for turn, since := uint32(word), time.Now(); uint16(turn) != ticket; {
		if w.Due() {
			w.Show(pe.DescribeFarLock(at), job.Meeting{})
		}
		if w.Pause(time.Since(since), time.Duration(ticket-uint16(turn)-1)*handoffTime) {
			if _, held := pe.farTicket(at, false); held && pe.self.Waiter.Alone() {
				w.Fail(heldAlready)
			} else if holder := int(turn>>16) - 1; holder >= 0 {
				w.Fail(abandoned, holder)
			}
		}
		if latest := uint32(pe.fetchLockWord(at, Atomic{Op: AtomicLoad})); latest != turn {
			turn, since = latest, time.Now()
		}
	}
	w.End()
	pe.holdFar(at, ticket)
}

// DescribeFarLock says who holds that lock, which only virtual hosts can tell.
func (pe *PE) DescribeFarLock(at heap.Ref) string {
	if holder := pe.self.Job.LockHolder(uint64(at)); holder >= 0 {
		return describeHolder(holder)
	}
	return "for a lock"
}

// TryLockFar takes that lock if nobody holds or wants it, and reports whether it did.
func (pe *PE) TryLockFar(at heap.Ref) bool {
	word := pe.fetchLockWord(at, Atomic{Op: AtomicLoad})
	taken := uint16(word) == uint16(word>>32) &&
		pe.fetchLockWord(at, Atomic{Op: AtomicCompareSwap, Expected: word, Operand: word + nextTicket}) == word
	if taken {
		pe.holdFar(at, uint16(word))
	}
	return taken
}

// UnlockFar completes the operations on the default context and releases that lock.
func (pe *PE) UnlockFar(call string, at heap.Ref) {
	ticket, held := pe.farTicket(at, true)
	if !held {
		panic(pe.Faultf(call, notHeld))
	}
	pe.transport.Quiet(DefaultContext)
	pe.setTurn(at, uint64(ticket+1))
	pe.network.Poll() // which sends that, and lets a waiter's request in before this PE's next
}

func (pe *PE) abandonLocks() {
	pe.far.mu.Lock()
	defer pe.far.mu.Unlock()
	for at, ticket := range pe.far.held {
		pe.setTurn(at, uint64(pe.Rank()+1)<<16|uint64(ticket))
	}
	clear(pe.far.held)
}
