package network

import (
	"slices"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/core"
)

// Fence implements core.Transport. Links keep their order by themselves.
func (n *Network) Fence(string, core.ContextID) { atom.StoreFence() }

// Quiet implements core.Transport. It completes the operations of every
// context, and for AllContexts the messages too.
func (n *Network) Quiet(call string, id core.ContextID) {
	atom.FullFence()
	if id != core.AllContexts && n.table.Unquiet.Load() == 0 {
		return
	}
	type reply struct {
		from   *peer
		number uint64
	}
	var few [8]reply
	replies := few[:0]
	n.lists.Lock()
	peers := n.unquiet
	if id == core.AllContexts {
		peers = n.known
	}
	for _, p := range peers {
		replies = append(replies, reply{from: p})
	}
	n.lists.Unlock()

	for i := range replies {
		p := replies[i].from
		p.mu.Lock()
		p.emptyOutbox()
		if p.unconfirmedWrites || id == core.AllContexts && p.unconfirmedMessages {
			p.askStatus(0, p.ignored[:])
		}
		replies[i].number = p.asked
		p.flush()
		p.mu.Unlock()
	}
	n.Attend()
	for _, r := range replies {
		r.from.awaitReply(call, r.number)
		r.from.awaitEarlierTransfers(call)
	}
	n.forgetQuietPeers()
}

// QuietOn implements core.Transport.
func (n *Network) QuietOn(call string, id core.ContextID, _ []int) { n.Quiet(call, id) }

// Lend implements core.Transport.
func (*Network) Lend(int) {}

// markUnquiet has the next Quiet look at this peer.
func (p *peer) markUnquiet() {
	if p.inUnquiet {
		return
	}
	p.inUnquiet = true
	p.n.lists.Lock()
	p.n.unquiet = append(p.n.unquiet, p)
	p.n.table.Unquiet.Store(uint32(len(p.n.unquiet)))
	p.n.lists.Unlock()
}

// forgetQuietPeers shortens the list only now, as another goroutine's Quiet must still find a peer until it has answered.
func (n *Network) forgetQuietPeers() {
	n.lists.Lock()
	defer n.lists.Unlock()
	n.unquiet = slices.DeleteFunc(n.unquiet, func(p *peer) bool {
		if !p.mu.TryLock() { // against the order of locks, so it cannot wait
			return false
		}
		defer p.mu.Unlock()
		p.inUnquiet = p.outboxIsOpen || p.unconfirmedWrites || p.answered.Load() < p.asked || p.isTransferring()
		return !p.inUnquiet
	})
	n.table.Unquiet.Store(uint32(len(n.unquiet)))
}
