//go:build cgo

package ucx

import (
	"cmp"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"github.com/farside/farside/internal/transport/carrier"
)

const (
	maxBody = 32 << 10
	// maxPending bounds what UCX holds for a stopped peer, however small the messages.
	maxPending = 64
	// A peer that closes fails the endpoint too. Its session has this long to say so.
	closingTime = 2 * time.Second
)

// All of a link is guarded by its carrier's mutex, as any call may bring messages for any link.
type link struct {
	carrier      *ucxCarrier
	peer         int32
	session      carrier.Link // nil until Open has finished with it
	endpoint     endpoint
	mine, theirs token

	backlog carrier.Queue
	sent    uint64
	awaited uint64 // what Delivered last asked about
	heard   header // the peer's highest counts
	told    header // the last one sent

	in      incoming
	reading bool // the last Receive returned bytes
	listed  bool // in carrier.ready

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
	if l.backlog.Len() == 0 {
		b = b[l.sendSome(b):]
	}
	l.backlog.Push(b)
	if l.backlog.Len() > 0 {
		c.poll()
		l.flush()
	}
	if errors.Is(l.ended, io.EOF) {
		return 0, nil
	}
	return l.backlog.Len(), l.ended
}

// sendSome returns how much of b it is done with.
func (l *link) sendSome(b []byte) (done int) {
	if l.ended != nil {
		return len(b)
	}
	for l.endpoint.pending() < maxPending {
		n := min(len(b)-done, maxBody, int(l.heard.consumed+window-l.sent))
		if n == 0 {
			break
		}
		l.post(b[done : done+n])
		done += n
	}
	return done
}

func (l *link) flush() { l.backlog.Drop(l.sendSome(l.backlog.Bytes())) }

func (l *link) post(body []byte) {
	l.told = header{l.theirs, l.sent, l.in.received, l.in.consumed, l.awaited}
	head := l.told.encode()
	l.endpoint.send(&head, body)
	l.sent += uint64(len(body))
	if l.endpoint.pending() > 0 {
		l.carrier.wake() // UCX has work that its descriptor may not show
	}
}

func (l *link) accept(h header, body []byte) {
	if l.ended != nil {
		return
	}
	if h.consumed > h.received || h.received > l.sent {
		l.end(errors.New("UCX brought a receipt for more than was sent"))
		return
	}
	if err := l.in.add(h.offset, body); err != nil {
		l.end(err)
		return
	}
	l.heard.received = max(l.heard.received, h.received)
	l.heard.consumed = max(l.heard.consumed, h.consumed)
	l.heard.awaited = max(l.heard.awaited, h.awaited)
	l.flush()
	if l.told.received < l.heard.awaited && l.heard.awaited <= l.in.received {
		l.post(nil)
	}
	l.carrier.list(l)
}

func (l *link) end(err error) {
	l.ended = cmp.Or(l.ended, err)
	l.carrier.list(l)
}

func (l *link) receivable() bool { return l.open && !l.closed && (l.in.Len() > 0 || l.ended != nil) }

// watchSession looks for the session's end, which is all that can come over it.
func (l *link) watchSession() {
	if l.session == nil {
		return
	}
	var b [1]byte
	if n, err := l.session.Receive(b[:]); err != nil {
		l.end(err)
	} else if n > 0 {
		l.end(errors.New("the peer is not using UCX"))
	}
}

func (l *link) Receive(b []byte) (int, error) {
	c := l.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.closed {
		return 0, net.ErrClosed
	}
	if l.in.Len() == 0 && !l.reading { // once in a turn, so that the turn ends
		c.poll()
	}
	n := l.in.read(b)
	l.reading = n > 0
	if l.in.Len() == 0 && n == 0 {
		return 0, l.ended
	}
	if l.in.consumed-l.told.consumed >= window/4 && l.ended == nil {
		l.post(nil)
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
	c.poll()
	if l.ended != nil {
		return true
	}
	if l.backlog.Len() > 0 {
		return false
	}
	if l.sent > max(l.heard.received, l.awaited) {
		l.awaited = l.sent
		l.post(nil)
	}
	return l.heard.received == l.sent
}

func (l *link) Check() error {
	lookAtStreams()
	c := l.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.closed {
		return net.ErrClosed
	}
	return cmp.Or(l.session.Check(), c.worker.err(), l.failure())
}

// failure returns the endpoint's error, unless the peer's closing may be the cause.
func (l *link) failure() error {
	err := l.endpoint.err()
	if err == nil {
		return nil
	}
	l.watchSession()
	if l.ended != nil {
		return nil // for Receive to tell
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
		l.endpoint.close()
	}
	l.backlog, l.in = carrier.Queue{}, incoming{}
}
