package lock

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// Channels is how many futex channels sleepers are spread over, so that an unlock wakes few besides the next.
const Channels = 32

func channelOf(ticket uint16) uint32 { return 1 << (ticket % Channels) }

// A TicketWord serves PEs in the order of their tickets. All zero is unlocked.
type TicketWord struct {
	// turn holds the ticket being served in its low half. In its high half the holder may name itself, by its rank plus one.
	turn atomic.Uint32
	next atomic.Uint32 // anyone adds 1; the low half of the old value is its ticket
}

func namedIn(turn uint32) (rank int) { return int(turn>>16) - 1 }

// A Ticket is the lock of a job on one host. It uses PE 0's word alone.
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

func (l Ticket) serve(ticket uint16) {
	l.word.turn.Store(uint32(ticket)) // publishes the holder's stores; pairs with the loads of turn
	if l.pe.Job().LockSleepers().Load() != 0 && uint16(l.word.next.Load()) != ticket {
		sys.Wake(&l.word.turn, channelOf(ticket))
	}
}

// AwaitTurn blocks until the lock serves a ticket.
func (l Ticket) AwaitTurn(call string, ticket uint16) {
	_ = l.awaitTurn(context.Background(), call, ticket) // nothing cancels it
}

func (l Ticket) awaitTurn(ctx context.Context, call string, ticket uint16) error {
	j, c := l.pe.Job(), waitFor(ctx, call)
	c.Bell = wait.Bell{Word: &l.word.turn, Sleepers: j.LockSleepers(), Channels: channelOf(ticket)}
	isServed := func() bool {
		ahead := ticket - uint16(l.word.turn.Load())
		for i := ahead; i > 1 && !j.Crowded(); i-- { // those far back in the queue stay off the cache line meanwhile
			atom.Relax()
		}
		return ahead == 0
	}
	return l.pe.Waiter().Until(&c, isServed, func() (string, job.Meeting) { return l.Describe(), job.Meeting{} }, func(time.Duration) string {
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
