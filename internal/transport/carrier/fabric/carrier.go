// Package fabric is the carrier for RDMA networks. It has all the logic that UCX and libfabric share, and each of those is a Provider.
//
// Bytes travel as messages. A link's session stays open beside them: it brings the
// peer's address and token, and tells when the peer has gone, which a Provider may never notice.
package fabric

import (
	"slices"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/transport/carrier"
)

const (
	// A spinning caller's poll looks so many times, as that is quicker than to return to Go between them.
	spinningTurns = 32
	// To look at the sessions is a system call, so only one in so many polls that find nothing does.
	idlePollsPerLook = 512
)

type fabricCarrier struct {
	traits   Traits
	address  []byte
	sessions *carrier.TCP
	optional bool

	mu        carrier.Mutex
	provider  Provider
	byToken   map[token]*link
	byPeer    map[int32][]*link
	plain     map[int32]bool // the peers whose links go over TCP, and whether each is ready
	ready     []*link        // all that are receivable, and some that were
	busy      []*link        // those with transfers under way
	halfOpen  int            // endpoints that were never seen to finish connecting
	untold    bool           // a transfer has finished since the last Ready
	idlePolls uint
	closed    bool
	alarm
	registry
}

// New returns a carrier over p, which it closes in the end. Bytes move only during calls on the carrier or its links, so
// someone must answer the descriptor from Arm. If the carrier is optional, a link that p cannot make goes over TCP.
func New(p Provider, optional bool) (carrier.Carrier, error) {
	sessions, err := carrier.NewTCP()
	c := &fabricCarrier{
		traits: p.Traits(), address: p.Address(), sessions: sessions, optional: optional, provider: p,
		byToken: map[token]*link{}, byPeer: map[int32][]*link{}, plain: map[int32]bool{}, registry: newRegistry(),
	}
	if err != nil {
		p.Close(false)
		return nil, err
	}
	if err := c.openAlarm(c.traits, sessions.Arm()); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// poll takes in what the provider has, and reports whether it may have more.
func (c *fabricCarrier) poll(turns int) (moved bool) {
	if hasClosedStream.Load() {
		defer sys.HoldClosedStreams()()
	}
	for _, l := range c.ready {
		l.in.keep()
	}
	messages, moved := c.provider.Poll(turns)
	for _, message := range messages {
		if h, body, ok := decode(message); ok && c.byToken[h.token] != nil {
			c.byToken[h.token].accept(h, body)
		}
	}
	if len(c.busy) > 0 {
		moved = c.finishTransfers() || moved
	}
	if moved {
		c.ring() // what the provider began may need more calls, which its descriptor does not ask for
	}
	return moved
}

func (c *fabricCarrier) lookAtSessions() {
	var room [16]int32
	peers, _ := c.sessions.Ready(room[:0], false)
	for _, peer := range peers {
		if _, isPlain := c.plain[peer]; isPlain {
			c.plain[peer] = true
		}
		for _, l := range c.byPeer[peer] {
			l.watchSession()
		}
	}
}

func (c *fabricCarrier) list(l *link) {
	if !l.receivable() {
		return
	}
	if !l.listed {
		l.listed = true
		c.ready = append(c.ready, l)
	}
	c.ring()
}

func (c *fabricCarrier) prune() {
	c.ready = slices.DeleteFunc(c.ready, func(l *link) bool {
		l.listed = l.receivable()
		return !l.listed
	})
}

func (c *fabricCarrier) Ready(peers []int32, isSpinning bool) (ready []int32, moved bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return peers, false
	}
	c.prune()
	turns := 1
	if isSpinning && len(c.ready) == 0 {
		turns = spinningTurns
	}
	moved = c.poll(turns) || c.untold
	c.untold = false
	if !moved {
		c.idlePolls++
	}
	if len(c.plain) > 0 || c.idlePolls >= idlePollsPerLook {
		c.idlePolls = 0
		c.lookAtSessions()
		peers = c.appendPlain(peers)
	}
	n := min(len(c.ready), cap(peers)-len(peers))
	for _, l := range c.ready[:n] {
		peers = append(peers, l.peer)
	}
	if n < len(c.ready) { // the rest go first next time
		c.ready = append(c.ready[n:], c.ready[:n]...)
	}
	return peers, moved
}

func (c *fabricCarrier) appendPlain(peers []int32) []int32 {
	for peer, isReady := range c.plain {
		if isReady && len(peers) < cap(peers) {
			peers, c.plain[peer] = append(peers, peer), false
		}
	}
	return peers
}

func (c *fabricCarrier) Arm() (fd int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return -1
	}
	c.lookAtSessions()
	moved := c.poll(1)
	c.prune()
	if moved || c.untold || len(c.ready) > 0 || !c.provider.Arm() {
		c.ring()
	} else {
		c.setAlarm()
	}
	return c.epoll
}

// Close also closes the links that are left, as they cannot outlive the provider.
func (c *fabricCarrier) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	c.closed = true
	for _, l := range c.byToken {
		l.close()
	}
	c.registry.close()
	c.provider.Close(c.halfOpen > 0)
	c.sessions.Close()
	c.alarm.close()
}
