package network

import (
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/outbox"
)

// On a link that has RDMA, gets and large puts are transfers, which need no CPU of the target's host. A link's operations still take effect in their order:
// a transfer starts only once the records before it have been confirmed, and a record or a put waits for the transfers before it.

const (
	// Smaller puts go faster as records, in batches. They may also be flags, and a transfer rings no doorbell.
	leastPut = maxData
	// Smaller gets that do not block go through the outbox.
	leastLaterGet = outbox.Largest + 1
	// From this size, records would wait for the target anyway. So it is worth a round trip to have earlier ones confirmed.
	worthConfirming = maxBacklog
)

// tryTransfer does a put or a get as transfers, or else reports false. Local is on no stack.
func (p *peer) tryTransfer(call string, at core.Target, local []byte, isPut bool, c core.Completion) bool {
	if p.oneSided() == nil {
		return false
	}
	if isPut || p.lastPut.Load() > p.transfersFinished() {
		p.awaitEarlierTransfers(call)
	}
	var room [4]piece
	p.mu.Lock()
	p.emptyOutbox()
	pieces := p.cut(room[:0], at, local)
	if len(pieces) == 0 || !p.isConfirmed() && len(local) < worthConfirming {
		p.mu.Unlock()
		return false
	}
	if !p.isConfirmed() {
		number := p.askStatus(0, p.ignored[:])
		p.requested(core.Blocking)
		p.awaitReply(call, number)
		p.mu.Lock()
	}
	for !p.start(pieces, isPut) {
		p.mu.Unlock()
		p.await(call, false, func() bool {
			p.mu.Lock()
			defer p.mu.Unlock()
			return p.start(pieces, isPut)
		})
		p.mu.Lock()
	}
	if c == core.NonBlocking {
		p.markUnquiet()
	}
	p.mu.Unlock()
	if c == core.Blocking {
		p.awaitEarlierTransfers(call)
	}
	return true
}

// start starts as much of the pieces as the link takes, and reports whether nothing is left.
func (p *peer) start(pieces []piece, isPut bool) (isDone bool) {
	p.emptyOutbox() // through which the caller's next record could overtake these
	for i := range pieces {
		piece, taken := &pieces[i], 0
		switch {
		case len(piece.local) == 0:
		case isPut:
			taken = piece.window.Put(piece.offset, piece.local)
			started, _ := p.oneSided().Transfers()
			p.lastPut.Store(started)
		default:
			taken = piece.window.Get(piece.offset, piece.local)
		}
		piece.offset, piece.local = piece.offset+taken, piece.local[taken:]
		if len(piece.local) > 0 {
			return false
		}
	}
	return true
}

func (p *peer) isConfirmed() bool { return !p.unconfirmedWrites && p.answered.Load() == p.asked }

// transfers returns how many have been started on the link, and how many have finished. It needs no lock.
func (p *peer) transfers() (started, finished uint64) {
	if link := p.oneSided(); link != nil {
		return link.Transfers()
	}
	return 0, 0
}

func (p *peer) transfersFinished() uint64 {
	_, finished := p.transfers()
	return finished
}

func (p *peer) isTransferring() bool {
	started, finished := p.transfers()
	return finished < started
}

// awaitEarlierTransfers does not wait for those that other goroutines start meanwhile.
func (p *peer) awaitEarlierTransfers(call string) {
	if started, finished := p.transfers(); finished < started {
		p.await(call, false, func() bool { return p.transfersFinished() >= started })
	}
}
