package core

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// LockSize is the number of symmetric bytes that a lock needs. PE 0's are used.
const LockSize = 8

// A LockWord serves PEs in the order of their tickets. All zero is unlocked.
type LockWord struct {
	// turn holds the ticket being served in its low half. In its high half the holder may name itself, by its rank plus one.
	turn atomic.Uint32
	next atomic.Uint32 // anyone adds 1; the low half of the old value is its ticket
}

func namedIn(turn uint32) (rank int) { return int(turn>>16) - 1 }

// A TicketLock is how a PE takes a LockWord. A PE has at most one ticket.
//
// On one host the word is loaded and stored, and the holder names itself in it. In a job on several hosts it
// is reached by the network's atomics. There a holder remembers its own tickets, and names itself only if it finalizes.
type TicketLock struct {
	pe   *PE
	word *LockWord // nil in a job on several hosts
	at   heap.Ref
}

// TicketLock returns the lock with the given word, or if that is nil the one at an address of PE 0.
func (pe *PE) TicketLock(word *LockWord, at heap.Ref) TicketLock { return TicketLock{pe, word, at} }

// Acquire blocks until this PE holds the lock.
func (l TicketLock) Acquire(call string) {
	ticket, turn := l.takeTicket(call)
	if uint16(turn) != ticket {
		l.AwaitTurn(call, ticket, turn)
	}
	l.claim(ticket)
}

// TryAcquire takes the lock if nobody holds or wants it, and reports whether it did.
func (l TicketLock) TryAcquire(call string) bool {
	ticket, taken := l.takeTicketIfServed(call)
	if taken {
		l.claim(ticket)
	}
	return taken
}

// Release completes the operations on the default context, and serves the next ticket.
func (l TicketLock) Release(call string) {
	ticket, held := l.ownTicket()
	if !held {
		panic(l.pe.Faultf(call, "this PE does not hold the lock"))
	}
	if !l.pe.allDirect {
		l.pe.transport.Quiet(call, DefaultContext)
	}
	l.serve(call, ticket+1)
}

// AwaitTurn blocks until the lock serves a ticket. Turn is what the caller last saw.
func (l TicketLock) AwaitTurn(call string, ticket uint16, turn uint32) {
	w := l.pe.self.Waiter.Begin(call, wait.Lock)
	defer w.End()
	for unchangedSince := time.Duration(0); uint16(turn) != ticket; {
		check := l.pause(&w, ticket, turn, &unchangedSince)
		if latest := l.loadTurn(call); latest != turn {
			turn, unchangedSince = latest, 0
		} else if check {
			l.checkHolder(&w, turn)
		}
	}
}

func (l TicketLock) checkHolder(w *wait.Wait, turn uint32) {
	j, holder := l.pe.self.Job, namedIn(turn)
	if _, held := l.ownTicket(); held && l.pe.self.Waiter.Alone() {
		w.Fail("this PE holds the lock already")
	}
	// The word is read again, as the holder may have let go and then finalized.
	if holder >= 0 && holder < j.Size() && (l.word == nil || j.State(holder) >= job.Finalizing && l.word.turn.Load() == turn) {
		w.Fail("PE %d finalized while it held the lock", holder)
	}
}

// Describe says who holds the lock, for a hang report.
func (l TicketLock) Describe() string {
	var holder int
	if l.word != nil {
		holder = namedIn(l.word.turn.Load())
	} else {
		holder = l.pe.self.Job.LockHolder(uint64(l.at))
	}
	switch {
	case holder >= 0:
		return "for a lock that PE " + strconv.Itoa(holder) + " holds"
	case l.word != nil:
		return "for a lock that is passing to another PE"
	}
	return "for a lock"
}
