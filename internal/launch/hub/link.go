package hub

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"
)

// A Link carries messages between a node and the hub, in order.
type Link struct {
	// In has the messages that arrive, and is closed when the link has ended.
	In <-chan any

	conn   io.ReadWriteCloser
	err    error // why In was closed
	closed chan struct{}
	close  sync.Once

	mu      sync.Mutex
	queue   []any
	waiting chan struct{} // holds a token while the queue may have messages
}

// NewLink takes over a connection.
func NewLink(conn io.ReadWriteCloser) *Link {
	in := make(chan any)
	l := &Link{In: in, conn: conn, closed: make(chan struct{}), waiting: make(chan struct{}, 1)}
	go l.receive(in)
	go l.transmit()
	return l
}

// Pair returns both ends of a link within this process.
func Pair() (*Link, *Link) {
	a, b := net.Pipe()
	return NewLink(a), NewLink(b)
}

func (l *Link) receive(in chan<- any) {
	defer close(in)
	defer l.Close()
	for decoder := gob.NewDecoder(l.conn); ; {
		var message any
		if l.err = decoder.Decode(&message); l.err != nil {
			return
		}
		select {
		case in <- message:
		case <-l.closed:
			return
		}
	}
}

// Send never blocks, so that a peer that is stopped holds nothing else up.
func (l *Link) Send(message any) {
	select {
	case <-l.closed:
		return
	default:
	}
	l.mu.Lock()
	l.queue = append(l.queue, message)
	l.mu.Unlock()
	select {
	case l.waiting <- struct{}{}:
	default:
	}
}

// A marker in the queue is closed when all before it has been written.
type marker chan struct{}

// Flushed returns a channel that is closed when all that has been sent is written, or cannot be.
func (l *Link) Flushed() <-chan struct{} {
	written, either := make(marker), make(chan struct{})
	l.Send(written)
	go func() {
		defer close(either)
		select {
		case <-written:
		case <-l.closed:
		}
	}()
	return either
}

func (l *Link) transmit() {
	for encoder := gob.NewEncoder(l.conn); ; {
		select {
		case <-l.waiting:
		case <-l.closed:
			return
		}
		l.mu.Lock()
		batch := l.queue
		l.queue = nil
		l.mu.Unlock()
		for _, message := range batch {
			if m, ok := message.(marker); ok {
				close(m)
			} else {
				_ = encoder.Encode(&message) // the receiving side notices a broken connection
			}
		}
	}
}

// Close drops what has not been written, and all that is sent later.
func (l *Link) Close() {
	l.close.Do(func() {
		close(l.closed)
		go l.conn.Close() // it may wait for the peer
	})
}

// farewellTime is how long a peer gets to take the last messages.
const farewellTime = 2 * time.Second

// Leave sends a last message, and closes the link once the peer has done so, or has answered with an Outcome.
func (l *Link) Leave(message any) {
	defer l.Close()
	l.Send(message)
	_, isOutcome := message.(Outcome)
	for late := time.After(farewellTime); ; {
		select {
		case reply, isOpen := <-l.In:
			if _, isOver := reply.(Outcome); !isOpen || isOver && !isOutcome {
				return
			}
		case <-late:
			return
		}
	}
}

// Cause says why In was closed, as the end of a sentence.
func (l *Link) Cause() string {
	if errno, ok := errors.AsType[syscall.Errno](l.err); ok && errno != syscall.ECONNRESET {
		return errno.Error()
	}
	return "its connection has ended"
}

// A Caller is a node that wants to join.
type Caller struct {
	link          *Link
	version, name string
	hello         Hello // only if the version is the hub's own
}

// Introduce is the first that a node says.
func (l *Link) Introduce(h Hello) {
	l.Send(version())
	l.Send(fmt.Sprintf("node %d (%s)", h.Node, h.Host))
	l.Send(h)
}

// Greet waits for a node's introduction.
func (l *Link) Greet() (c Caller, ok bool) {
	c.link = l
	c.version, _ = (<-l.In).(string)
	if c.name, ok = (<-l.In).(string); ok && c.version == version() {
		c.hello, ok = (<-l.In).(Hello)
	}
	if !ok {
		l.Close()
	}
	return c, ok
}
