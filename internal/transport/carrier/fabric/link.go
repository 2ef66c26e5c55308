package fabric

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/transport/carrier"
)

const (
	// maxPending bounds what a provider holds for a stopped peer, however small the messages.
	maxPending = 32
	// readsPerTurn keeps one fast sender from holding its receiver.
	readsPerTurn = 32
	// A peer that closes fails the endpoint too. Its session has this long to say so.
	closingTime = 2 * time.Second
)

// All of a link is guarded by its carrier's mutex, as any call may bring messages for any link.
type link struct {
	carrier      *fabricCarrier
	peer         int32
	session      carrier.Link // nil until Open has finished with it
	endpoint     Endpoint
	mine, theirs token
	head         [HeadSize]byte

	// Counts of the outgoing stream's bytes.
	backlog                    carrier.Queue
	sent, asked                int64 // asked is what a receipt was last asked for
	peerReceived, peerConsumed int64

	// And of the incoming one's.
	in                         incoming
	peerAsked                  int64
	toldReceived, toldConsumed int64
	reads                      int  // in this turn; only Receive uses it
	listed                     bool // in carrier.ready

	transfers

	ended    error // for Receive to return after the last byte
	failedAt time.Time
	proved   bool // a byte has gone each way
	open     bool // Open has succeeded
	closed   bool
}

func (l *link) Send(b []byte) (backlog int, err error) {
	c := l.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.closed {
		return 0, net.ErrClosed
	}
	b = l.sendAfterBacklog(b)
	if len(b) > 0 || l.backlog.Len() > 0 {
		c.poll(1)
		l.backlog.Push(l.sendAfterBacklog(b))
	}
	if l.ended != nil && errors.Is(l.ended, io.EOF) {
		return 0, nil
	}
	return l.backlog.Len(), l.ended
}

// sendAfterBacklog sends as much as it can, and returns the rest of b.
func (l *link) sendAfterBacklog(b []byte) []byte {
	if l.backlog.Len() > 0 {
		l.backlog.Drop(l.sendSome(l.backlog.Bytes()))
	}
	if len(b) == 0 || l.backlog.Len() > 0 {
		return b
	}
	return b[l.sendSome(b):]
}

// sendSome returns how much of b it is done with.
func (l *link) sendSome(b []byte) (done int) {
	if l.ended != nil {
		return len(b)
	}
	for done < len(b) && l.sent < l.peerConsumed+window && l.endpoint.Pending() < maxPending {
		n := min(len(b)-done, l.carrier.traits.MaxBody, int(l.peerConsumed+window-l.sent))
		l.post(l.sent, false, b[done:done+n])
		l.sent, done = l.sent+int64(n), done+n
	}
	return done
}

func (l *link) post(count int64, asks bool, body []byte) {
	if hasClosedStream.Load() {
		defer sys.HoldClosedStreams()()
	}
	l.toldConsumed = l.in.consumed
	header{l.theirs, asks, uint32(count), uint32(l.in.consumed)}.encode(&l.head)
	l.endpoint.Send(&l.head, body)
	if !l.carrier.isRung && l.endpoint.Pending() > 0 {
		l.carrier.ring() // the provider has work that its descriptor may not show
	}
}

func (l *link) sendReceipt() {
	l.toldReceived = l.in.received
	l.post(l.in.received, false, nil)
}

func (l *link) askForReceipt() {
	l.asked = l.sent
	l.post(l.sent, true, nil)
}

func (l *link) accept(h header, body []byte) {
	if l.ended != nil {
		return
	}
	if err := l.note(h, body); err != nil {
		l.end(fmt.Errorf("%s: %w", l.carrier.traits.Name, err))
		return
	}
	if !l.open {
		l.in.keep() // which poll does only for the links that are ready
	}
	l.sendAfterBacklog(nil)
	if l.toldReceived < l.peerAsked && l.peerAsked <= l.in.received {
		l.sendReceipt()
	}
	l.carrier.list(l)
}

func (l *link) note(h header, body []byte) (err error) {
	l.peerConsumed = max(l.peerConsumed, widen(h.consumed, l.sent))
	switch {
	case len(body) > 0:
		err = l.in.add(widen(h.count, l.in.received), body)
	case h.asks:
		l.peerAsked = max(l.peerAsked, widen(h.count, l.in.received))
	default:
		l.peerReceived = max(l.peerReceived, widen(h.count, l.sent))
	}
	if max(l.peerConsumed, l.peerReceived) > l.sent {
		return errors.New("a receipt came for more than was sent")
	}
	return err
}

func (l *link) end(err error) {
	l.ended = cmp.Or(l.ended, err)
	l.carrier.list(l)
}

func (l *link) receivable() bool { return l.open && !l.closed && (l.in.unread() > 0 || l.ended != nil) }

// watchSession looks for the session's end, which is all that can come over it.
func (l *link) watchSession() {
	if l.session == nil {
		return
	}
	var b [1]byte
	if n, err := l.session.Receive(b[:]); err != nil {
		l.end(err)
	} else if n > 0 {
		l.end(l.carrier.errOtherCarrier())
	}
}

func (l *link) Receive(b []byte) (int, error) {
	if l.reads == readsPerTurn { // what is left keeps the link ready
		l.reads = 0
		return 0, nil
	}
	c := l.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case l.closed:
		return 0, net.ErrClosed
	case l.in.unread() == 0:
		l.reads = 0
		return 0, l.ended
	}
	l.reads++
	n := l.in.read(b)
	if l.in.unread() == 0 {
		l.reads = readsPerTurn
	}
	if l.in.consumed-l.toldConsumed >= window/4 && l.ended == nil {
		l.sendReceipt()
	}
	return n, nil
}

// Delivered takes the peer's word that the bytes are in its memory, where the session's end cannot overtake them.
func (l *link) Delivered() bool {
	c := l.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.closed {
		return true
	}
	c.poll(1)
	l.watchSession()
	l.sendAfterBacklog(nil)
	switch {
	case l.ended != nil:
		return true
	case l.backlog.Len() > 0:
		return false
	case l.sent > max(l.peerReceived, l.asked):
		l.askForReceipt()
	}
	return l.peerReceived == l.sent
}

func (l *link) Check() error {
	lookAtStreams()
	c := l.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.closed {
		return net.ErrClosed
	}
	l.watchSession() // which a PE that is never idle would not do otherwise
	return cmp.Or(l.session.Check(), c.provider.Err(), l.failure())
}

// failure returns the endpoint's error, unless the peer's closing may be the cause.
func (l *link) failure() error {
	err := l.endpoint.Err()
	if err == nil || l.ended != nil { // which Receive tells
		return nil
	}
	if l.failedAt.IsZero() {
		l.failedAt = time.Now()
	}
	if time.Since(l.failedAt) < closingTime {
		return nil
	}
	return err
}

func (l *link) Close() {
	l.carrier.mu.Lock()
	defer l.carrier.mu.Unlock()
	l.close()
}

func (l *link) close() {
	if l.closed {
		return
	}
	l.closed = true
	c := l.carrier
	delete(c.byToken, l.mine)
	if l.session != nil {
		l.session.Close()
		c.byPeer[l.peer] = slices.DeleteFunc(c.byPeer[l.peer], func(other *link) bool { return other == l })
	}
	if l.proved { // over verbs, UCX 1.13 aborts the process if an endpoint is closed in the middle of connecting
		defer sys.HoldClosedStreams()()
		l.abandonTransfers()
		l.endpoint.Close()
	}
	l.backlog, l.in = carrier.Queue{}, incoming{}
}
