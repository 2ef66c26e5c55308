package core

import (
	"cmp"
	"sync"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// These are the steps of a TicketLock, each by shared memory and by the network.

const (
	// LockChannels is how many futex channels sleepers are spread over, so that an unlock wakes few besides the next.
	LockChannels = 32
	// nextTicket adds to LockWord.next, whose carry falls off the end of the word.
	nextTicket = 1 << 32
	// Over the network, a waiter looks again after about the time that those before it need.
	handoffTime = 25 * time.Microsecond
)

func channelOf(ticket uint16) uint32 { return 1 << (ticket % LockChannels) }

// heldTickets has the locks that a PE holds over the network.
type heldTickets struct {
	sync.Mutex
	byLock map[heap.Ref]uint16
}

func (l TicketLock) fetch(call string, a Atomic) (word uint64) {
	a.Width = LockSize
	l.pe.network.Atomic(call, Target{At: l.at}, a, borrow.Hide(mem.BytesOf(&word)), Blocking)
	return word
}

func (l TicketLock) sendTurn(call string, turn uint32) {
	l.pe.network.Atomic(call, Target{At: l.at}, Atomic{Op: AtomicSwap, Width: 4, Operand: uint64(turn)}, nil, Blocking)
}

func (l TicketLock) heldBySelf(ticket uint16) uint32 {
	return uint32(l.pe.Rank()+1)<<16 | uint32(ticket)
}

// For the race detector, only an unlock comes before the next holder. Being in the queue orders nothing.

func (l TicketLock) takeTicket(call string) (ticket uint16, turn uint32) {
	if l.word == nil {
		word := l.fetch(call, Atomic{Op: AtomicAdd, Operand: nextTicket})
		return uint16(word >> 32), uint32(word)
	}
	race.Unordered(func() { ticket = uint16(l.word.next.Add(1) - 1) })
	return ticket, l.word.turn.Load()
}

func (l TicketLock) takeTicketIfServed(call string) (ticket uint16, taken bool) {
	if l.word == nil {
		word := l.fetch(call, Atomic{Op: AtomicLoad})
		return uint16(word), uint16(word) == uint16(word>>32) &&
			l.fetch(call, Atomic{Op: AtomicCompareSwap, Expected: word, Operand: word + nextTicket}) == word
	}
	race.Unordered(func() {
		next := l.word.next.Load()
		ticket = uint16(next)
		taken = ticket == uint16(l.word.turn.Load()) && l.word.next.CompareAndSwap(next, next+1)
	})
	if taken {
		race.Acquire(&l.word.turn)
	}
	return ticket, taken
}

func (l TicketLock) loadTurn(call string) uint32 {
	if l.word == nil {
		return uint32(l.fetch(call, Atomic{Op: AtomicLoad}))
	}
	return l.word.turn.Load()
}

// pause lets time pass for a waiter, and reports whether it should check the holder.
func (l TicketLock) pause(w *wait.Wait, ticket uint16, turn uint32, unchangedSince *time.Duration) (check bool) {
	j, ahead := l.pe.self.Job, ticket-uint16(turn)-1
	if l.word != nil && w.Spin() {
		for ; ahead > 0 && !j.Crowded(); ahead-- { // those far back in the queue stay off the cache line meanwhile
			atom.Relax()
		}
		return false
	}
	if w.Due() {
		w.Show(l.Describe(), job.Meeting{})
	}
	if l.word == nil {
		*unchangedSince = cmp.Or(*unchangedSince, sys.Now())
		return w.Pause(sys.Now()-*unchangedSince, time.Duration(ahead)*handoffTime)
	}
	j.LockSleepers().Add(1) // pairs with the load in serve
	defer j.LockSleepers().Add(^uint32(0))
	return w.Sleep(&l.word.turn, turn, channelOf(ticket))
}

func (l TicketLock) claim(ticket uint16) {
	if l.word == nil {
		l.remember(ticket, true)
	} else {
		atom.StoreRelease32(&l.word.turn, l.heldBySelf(ticket))
	}
}

func (l TicketLock) remember(ticket uint16, holds bool) {
	held := &l.pe.tickets
	held.Lock()
	defer held.Unlock()
	if holds {
		held.byLock[l.at] = ticket
	} else {
		delete(held.byLock, l.at)
	}
	l.pe.self.Job.PEInfo(l.pe.Rank()).ShowLock(uint64(l.at), holds)
}

func (l TicketLock) ownTicket() (ticket uint16, held bool) {
	if l.word != nil {
		turn := l.word.turn.Load()
		return uint16(turn), turn == l.heldBySelf(uint16(turn))
	}
	l.pe.tickets.Lock()
	ticket, held = l.pe.tickets.byLock[l.at]
	l.pe.tickets.Unlock()
	return ticket, held
}

func (l TicketLock) serve(call string, ticket uint16) {
	if l.word == nil {
		l.remember(0, false)
		l.sendTurn(call, uint32(ticket))
		l.pe.network.Poll() // which sends that, and lets a waiter's request in before this PE's next
		return
	}
	l.word.turn.Store(uint32(ticket)) // publishes the holder's stores; pairs with the loads of turn
	if l.pe.self.Job.LockSleepers().Load() != 0 && uint16(l.word.next.Load()) != ticket {
		sys.Wake(&l.word.turn, channelOf(ticket))
	}
}

// abandonLocks names this PE in the locks that it still holds over the network, for their waiters to report.
func (pe *PE) abandonLocks(call string) {
	pe.tickets.Lock()
	defer pe.tickets.Unlock()
	for at, ticket := range pe.tickets.byLock {
		l := pe.TicketLock(nil, at)
		l.sendTurn(call, l.heldBySelf(ticket))
	}
	clear(pe.tickets.byLock)
}
