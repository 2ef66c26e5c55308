package network

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/outbox"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// Each team has a stream of bytes from each far PE. What is unread waits in
// memory, which the collectives bound: none gets more than about 1.5 MiB ahead of a receiver.

const (
	teamSize = 8
	// maxMessage lets a message fit, as a letter, in a piece of the pool that is no larger than a record.
	maxMessage = maxData - 32
)

// Send implements coll.Messenger.
func (n *Network) Send(call string, team uint64, to int, head, body []byte) {
	p := n.gatewayTo(to)
	for len(head)+len(body) > 0 {
		p.lockWithRoom(call)
		head, body = p.addMessage(team, to, head, body)
		p.unconfirmedMessages = true
		if len(head)+len(body) == 0 {
			p.flush()
		}
		p.mu.Unlock()
	}
	n.Attend()
}

// addMessage adds one record with as much of head and body as it takes, and returns the rest.
func (p *peer) addMessage(team uint64, to int, head, body []byte) (restOfHead, restOfBody []byte) {
	ofHead := min(len(head), maxMessage)
	ofBody := min(len(body), maxMessage-ofHead)
	b := p.room()
	*b = binary.LittleEndian.AppendUint64(outbox.AppendSized(*b, codeMessage, uint64(p.n.localRankOf(to)), teamSize+ofHead+ofBody), team)
	*b = mem.Append(append(*b, head[:ofHead]...), body[:ofBody])
	p.flushIfFull()
	return head[ofHead:], body[ofBody:]
}

// Receive implements coll.Messenger.
func (n *Network) Receive(call string, kind wait.Kind, inWorld bool, m job.Meeting, from int, dst []byte) {
	ready := func() bool {
		dst = dst[n.take(stream{m.Team, from}, dst):]
		return len(dst) == 0
	}
	if len(dst) == 0 || ready() {
		return
	}
	p := n.gatewayTo(from)
	isDirect := n.localRankOf(from) == n.localRankOf(n.pe.Rank())
	if isDirect && !p.hasLink.Load() {
		p.mu.Lock()
		p.connect() // so that a peer that dies, or finalizes instead of sending, is noticed
		p.mu.Unlock()
	}
	var asked *statusRequest
	// A collective sends before it receives.
	c := wait.Call{Name: call, Kind: kind, HasAttended: true, Errands: n.pe.Self().ErrandsIn(m.Team)}
	// It has no context to fail with.
	_ = n.pe.Waiter().Until(&c, ready, func() (string, job.Meeting) { return "", m }, func(time.Duration) string {
		exited, state := p.hasExited(), p.lastState()
		if !isDirect {
			exited, state = n.job.Exited(from), n.stateOf(from, &asked)
		}
		// A PE has its messages confirmed before it says that it finalizes.
		switch {
		case ready():
		case exited:
			return fmt.Sprintf("PE %d exited without making this call", from)
		case state >= job.Finalizing && !inWorld:
			return fmt.Sprintf("PE %d finalized without making this call", from)
		}
		return ""
	})
}

type statusRequest struct {
	number uint64
	state  [1]byte
}

// stateOf returns how far a far PE is known to have come. It takes that from the last request, if it has been answered, and makes another.
func (n *Network) stateOf(rank int, asked **statusRequest) job.State {
	if n.sharesJob() {
		return n.job.State(rank)
	}
	p, state := n.gatewayTo(rank), job.Running
	if *asked != nil {
		if p.answered.Load() < (*asked).number {
			return state
		}
		state = job.State((*asked).state[0])
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	*asked = new(statusRequest)
	(*asked).number = p.askStatus(n.localRankOf(rank), (*asked).state[:])
	p.flush()
	return state
}
