package network

import (
	"fmt"

	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// Each team has a stream of bytes from each peer. What is unread waits in
// memory, which the collectives bound: none sends more than its receiver is about to take.

// Send implements coll.Messenger.
func (n *Network) Send(call string, team uint64, to int, head, body []byte) {
	n.emptyOutbox()
	p := n.peer(to)
	p.lockWithRoom(call)
	for _, data := range [][]byte{head, body} {
		for len(data) > 0 {
			part := data[:min(len(data), maxData)]
			p.add(header{kind: kindMessage, length: len(part), word: team}, part)
			p.unconfirmedMessages = true
			if data = data[len(part):]; len(data) > 0 {
				p.mu.Unlock()
				p.lockWithRoom(call)
			}
		}
	}
	p.flush()
	p.mu.Unlock()
}

// deliver keeps a message's bytes. It needs the peer's lock.
func (p *peer) deliver(team uint64, data []byte) {
	queue := p.mail[team]
	if last := len(queue) - 1; last < 0 || cap(queue[last].bytes)-len(queue[last].bytes) < len(data) {
		if queue == nil {
			queue, p.spareQueue = p.spareQueue, nil
		}
		queue = append(queue, newBuffer())
		p.mail[team] = queue
	}
	last := queue[len(queue)-1]
	last.bytes = append(last.bytes, data...)
}

// take moves unread bytes to dst, and returns how many.
func (p *peer) take(team uint64, dst []byte) (taken int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.connect() // so that a peer that dies, or finalizes instead of sending, is noticed
	queue, emptied := p.mail[team], 0
	for ; emptied < len(queue) && taken < len(dst); emptied++ {
		b := queue[emptied]
		n := copy(dst[taken:], b.bytes[b.read:])
		if taken, b.read = taken+n, b.read+n; b.read < len(b.bytes) {
			break
		}
		b.release()
		queue[emptied] = nil
	}
	if emptied < len(queue) {
		p.mail[team] = queue[emptied:]
	} else if emptied > 0 {
		delete(p.mail, team)
		p.spareQueue = queue[:0]
	}
	return taken
}

// Receive implements coll.Messenger.
func (n *Network) Receive(call string, kind wait.Kind, inWorld bool, m job.Meeting, from int, dst []byte) {
	p := n.peer(from)
	ready := func() bool {
		dst = dst[p.take(m.Team, dst):]
		return len(dst) == 0
	}
	n.pe.AwaitPeer(call, kind, m, ready, func() string {
		// A PE has its messages confirmed before it says that it finalizes.
		switch exited, state := p.hasExited(), p.lastState(); {
		case ready():
		case exited:
			return fmt.Sprintf("PE %d exited without making this call", from)
		case state >= job.Finalizing && !inWorld:
			return fmt.Sprintf("PE %d finalized without making this call", from)
		}
		return ""
	})
}
