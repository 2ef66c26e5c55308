package lock

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// SeatsApart is the distance between the seats of neighbouring locks, for equal tickets. It is odd, so the locks of a page all differ.
const SeatsApart = 317

// This fails to compile if a seat could depend on more of an address than its place in a page, on which all processes agree.
var _ [4096/Size - len(job.LockSeats{})]struct{}

// A TicketWord serves PEs in the order of their tickets. All zero is unlocked.
type TicketWord struct {
	// turn holds the ticket being served in its low half. In its high half the holder may name itself, by its rank plus one.
	turn atomic.Uint32
	next atomic.Uint32 // anyone adds 1; the low half of the old value is its ticket
}

func namedIn(turn uint32) (rank int) { return int(turn>>16) - 1 }

// A Ticket is the lock of a job on one host. It uses PE 0's word alone.
//
// Only the next in turn watches that word. Each other waiter watches the seat of its ticket,
// until an unlock calls it forward. All sleep on their seats' doorbells. In a crowded job, waiters
// look only between yields, which is too seldom to be worth a call, so all watch the word.
//
// For the race detector, only an unlock comes before the next holder. Being in the queue orders nothing.
type Ticket struct {
	pe   *core.PE
	word *TicketWord
}

// TicketAt returns the lock with the given word.
func TicketAt(pe *core.PE, word *TicketWord) Ticket { return Ticket{pe, word} }

func (l Ticket) heldBySelf(ticket uint16) uint32 {
	return uint32(l.pe.Rank()+1)<<16 | uint32(ticket)
}

func (l Ticket) enqueue(string) (p position) {
	race.Unordered(func() { p.ticket = uint16(l.word.next.Add(1) - 1) })
	return p
}

func (l Ticket) awaitPosition(ctx context.Context, call string, p position) error {
	if uint16(l.word.turn.Load()) != p.ticket {
		if err := l.awaitTurn(ctx, call, p.ticket); err != nil {
			return err
		}
	}
	atom.StoreRelease32(&l.word.turn, l.heldBySelf(p.ticket))
	return nil
}

func (l Ticket) passOn(_ string, p position) bool {
	isServed := uint16(l.word.turn.Load()) == p.ticket
	if isServed {
		l.serve(p.ticket + 1)
	}
	return isServed
}

// TryAcquire implements protocol.
func (l Ticket) TryAcquire(string) (taken bool) {
	var next uint32
	race.Unordered(func() {
		next = l.word.next.Load()
		taken = uint16(next) == uint16(l.word.turn.Load()) && l.word.next.CompareAndSwap(next, next+1)
	})
	if taken {
		race.Acquire(&l.word.turn)
		atom.StoreRelease32(&l.word.turn, l.heldBySelf(uint16(next)))
	}
	return taken
}

// Release implements protocol.
func (l Ticket) Release(call string) {
	turn := l.word.turn.Load()
	if turn != l.heldBySelf(uint16(turn)) {
		panic(l.pe.Faultf(call, notHeld))
	}
	if !l.pe.Can.AllDirect {
		l.pe.Unobserved().Quiet(call, core.DefaultContext)
	}
	l.serve(uint16(turn) + 1)
}

func (l Ticket) seatOf(ticket uint16) *job.LockSeat {
	return &l.pe.Job().LockSeats()[(mem.Address(mem.BytesOf(l.word))/Size*SeatsApart+uintptr(ticket))%uintptr(len(job.LockSeats{}))]
}

func (l Ticket) serve(ticket uint16) {
	l.word.turn.Store(uint32(ticket)) // publishes the holder's stores; pairs with the loads of turn
	waiters := uint16(l.word.next.Load()) - ticket
	if waiters > 1 && !l.pe.Job().Crowded() {
		l.seatOf(ticket + 1).Calls.Add(1)
	}
	if waiters > 0 {
		sys.Ring(&l.seatOf(ticket).Doorbell)
	}
}

// before returns how many tickets are served before one.
func (l Ticket) before(ticket uint16) uint16 { return ticket - uint16(l.word.turn.Load()) }

// AwaitFront blocks until at most one ticket comes before the given one.
func (l Ticket) AwaitFront(call string, ticket uint16) {
	_ = l.awaitFront(context.Background(), call, ticket) // nothing cancels it
}

// AwaitTurn blocks until the lock serves a ticket.
func (l Ticket) AwaitTurn(call string, ticket uint16) {
	_ = l.awaitTurn(context.Background(), call, ticket) // nothing cancels it
}

// awaitFront looks at the lock whenever the seat changes. The doorbell counts too, as a call may come later than the turn.
func (l Ticket) awaitFront(ctx context.Context, call string, ticket uint16) error {
	seat := l.seatOf(ticket)
	seen := seat.Changes()
	if l.before(ticket) <= 1 {
		return nil
	}
	return l.await(ctx, call, ticket, func() bool {
		earlier := seen
		seen = seat.Changes()
		return seen != earlier && l.before(ticket) <= 1
	})
}

func (l Ticket) awaitTurn(ctx context.Context, call string, ticket uint16) error {
	if l.before(ticket) > 1 && !l.pe.Job().Crowded() {
		if err := l.awaitFront(ctx, call, ticket); err != nil {
			return err
		}
	}
	return l.await(ctx, call, ticket, func() bool { return l.before(ticket) == 0 })
}

func (l Ticket) await(ctx context.Context, call string, ticket uint16, ready func() bool) error {
	c := waitFor(ctx, call)
	c.Bell = wait.Bell{Doorbell: &l.seatOf(ticket).Doorbell, Anonymous: true}
	return l.pe.Waiter().Until(&c, ready, func() (string, job.Meeting) { return l.Describe(), job.Meeting{} }, func(time.Duration) string {
		if c.Kind == wait.Cancellable {
			return ""
		}
		return l.checkHolder()
	})
}

// checkHolder says why the lock will never be released, or returns "".
func (l Ticket) checkHolder() (cause string) {
	j, turn := l.pe.Job(), l.word.turn.Load()
	switch holder := namedIn(turn); {
	case holder == l.pe.Rank() && l.pe.Waiter().Alone():
		cause = heldAlready
	case holder >= 0 && holder < j.Size() && j.State(holder) >= job.Finalizing:
		cause = fmt.Sprintf(abandonedBy, holder)
	}
	if l.word.turn.Load() != turn { // the holder let go first
		return ""
	}
	return cause
}

// Describe implements protocol.
func (l Ticket) Describe() string {
	if holder := namedIn(l.word.turn.Load()); holder >= 0 {
		return heldBy(holder)
	}
	return "for a lock that is passing to another PE"
}
