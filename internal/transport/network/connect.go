package network

import (
	"io"
	"time"

	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/transport/carrier"
)

// A dialer picks one of the sessions that it got, and sends one byte on it.
// The other end answers with an answer. If both dial at once, the lower rank's
// session is kept, so that a pair has one link and replies carry the acknowledgements.
const (
	declined byte = iota
	accepted
)

const (
	// A peer whose port is flooded drops handshakes, so a failure is not final at once.
	dialPatience = 5 * time.Second
	redialPause  = 100 * time.Millisecond
)

func (n *Network) trusts(rank int, key carrier.Fingerprint) bool {
	if rank < 0 || rank >= len(n.peers) || rank == n.pe.Rank() {
		return false
	}
	contact, ok := n.Lookup(rank)
	return ok && contact.Key == key && n.agreesWith(contact)
}

// agreesWith ends the job if the settings of two PEs allow no link.
func (n *Network) agreesWith(contact Contact) bool {
	if contact.Mismatch != nil {
		n.fail("%v", contact.Mismatch)
	}
	return contact.Mismatch == nil
}

// connect starts to dial, unless a link is there or on its way. It needs the peer's lock.
func (p *peer) connect() {
	if p.state == unlinked {
		p.state = dialing
		go p.dial()
	}
}

func (p *peer) dial() {
	n := p.n
	contact, ok := n.Lookup(p.rank)
	for ; !ok && n.dialing.Err() == nil; contact, ok = n.Lookup(p.rank) {
		time.Sleep(time.Millisecond) // the PE is still starting
	}
	if ok && !n.agreesWith(contact) {
		return
	}
	var failingSince time.Time
	for p.stateIs(dialing) && n.dialing.Err() == nil {
		attempt := time.Now()
		err := p.offerSession(contact)
		switch {
		case err == nil || !p.stateIs(dialing):
			return
		case n.job.State(n.pe.Rank()) == job.Finalized: // only an inquiry needed the link, and the peer may have left
			p.mu.Lock()
			p.disconnect()
			p.mu.Unlock()
			return
		case failingSince.IsZero():
			failingSince = attempt
		case time.Since(failingSince) > dialPatience:
			n.failLink(p.rank, "cannot reach %s: %v", n.describe(p.rank), err)
			return
		}
		time.Sleep(redialPause)
		contact, _ = n.Lookup(p.rank)
	}
}

func (p *peer) stateIs(state linkState) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state == state
}

func (p *peer) offerSession(contact Contact) error {
	s, err := p.n.Identity.Dial(p.n.dialing, p.rank, contact.Key, contact.Addresses, contact.Equals)
	if err != nil {
		return err
	}
	answer := []byte{accepted}
	if _, err = s.Write(answer); err == nil {
		_, err = io.ReadFull(s, answer)
	}
	if err != nil || answer[0] != accepted {
		s.Abandon()
		return err
	}
	p.open(s)
	return nil
}

func (n *Network) admit(s *carrier.Session) {
	answer := []byte{declined}
	if _, err := io.ReadFull(s, answer); err != nil { // the dialer picked another address
		s.Abandon()
		return
	}
	p := n.peer(s.Peer)
	p.mu.Lock()
	answer[0] = declined
	if p.state == unlinked || p.state == dialing && p.rank < n.pe.Rank() {
		p.state, answer[0] = opening, accepted
	}
	p.mu.Unlock()
	_, _ = s.Write(answer) // a failure shows when the link is used
	if answer[0] == accepted {
		p.open(s)
	} else {
		s.Abandon()
	}
}

func (p *peer) open(s *carrier.Session) {
	n := p.n
	link, err := n.Carrier.Open(s)
	var channel *carrier.Channel
	if err == nil {
		if channel, err = s.Channel(link, n.InClear); err != nil {
			link.Close()
		}
	}
	p.mu.Lock()
	switch {
	case err != nil:
		s.Abandon()
		p.lose(err)
	case p.state == closed:
		link.Close()
	default:
		p.state, p.link, p.channel = linked, link, channel
		p.hasLink.Store(true)
		if rdma := link.OneSided(); rdma != nil && n.InClear {
			p.rdma.Store(&rdma)
		}
		if state := n.job.State(n.pe.Rank()); !n.sharesJob() && state >= job.Finalizing {
			p.tell(codeState, uint64(state))
		}
		p.flush()
	}
	p.mu.Unlock()
	n.ringOwnDoorbell()
}
