//go:build cgo

package ucx

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/transport/carrier"
)

// connectTimeout is how long UCX has to reach a peer that has just answered over its session.
const connectTimeout = 20 * time.Second

// A greeting goes each way over a session, followed by the worker's address.
type greeting struct {
	Magic         [4]byte
	Token         token
	AddressLength uint16
}

var magic = [4]byte{'U', 'C', 'X', 1}

func (c *ucxCarrier) Open(s *carrier.Session) (carrier.Link, error) {
	lookAtStreams()
	defer sys.HoldClosedStreams()() // UCX dials and accepts on a thread of its own, until the link is proved
	l := &link{carrier: c, peer: int32(s.Peer)}
	_, _ = rand.Read(l.mine[:]) // never fails
	err := c.introduce(l, s)
	if err == nil {
		err = c.prove(l)
	}
	if err != nil {
		s.Abandon()
		l.Close()
		return nil, err
	}
	return l, nil
}

func (c *ucxCarrier) introduce(l *link, s *carrier.Session) error {
	hello, _ := binary.Append(nil, binary.LittleEndian, greeting{magic, l.mine, uint16(len(c.address))})
	if _, err := s.Write(append(hello, c.address...)); err != nil {
		return err
	}
	var g greeting
	if err := binary.Read(s, binary.LittleEndian, &g); err != nil {
		return fmt.Errorf("waiting for the peer's UCX address: %w", err)
	}
	if g.Magic != magic || g.AddressLength == 0 {
		return errors.New("the peer is not using UCX")
	}
	address := make([]byte, g.AddressLength)
	if _, err := io.ReadFull(s, address); err != nil {
		return fmt.Errorf("waiting for the peer's UCX address: %w", err)
	}
	err := c.whileOpen(func() (err error) {
		if l.endpoint, err = c.worker.connect(address); err == nil {
			l.theirs, c.byToken[l.mine] = g.Token, l
			c.halfOpen++
			c.wake() // the endpoint may use a device that is not armed
		}
		return err
	})
	if err != nil {
		return err
	}
	// Neither end sends a message until the other knows its token and can answer.
	var connected [1]byte
	if _, err := s.Write(connected[:]); err != nil {
		return err
	}
	if _, err := io.ReadFull(s, connected[:]); err != nil {
		return fmt.Errorf("the peer could not connect over UCX: %w", err)
	}
	return c.whileOpen(func() (err error) {
		if l.session, err = c.sessions.Open(s); err == nil {
			c.byPeer[l.peer] = append(c.byPeer[l.peer], l)
		}
		return err
	})
}

func (c *ucxCarrier) whileOpen(f func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	return f()
}

// prove sends a byte each way. UCX connects in the background, and would not tell if it never got through.
func (c *ucxCarrier) prove(l *link) error {
	var probe [1]byte
	start := time.Now()
	for {
		err := c.whileOpen(func() error {
			if l.sent == 0 {
				l.awaited = 1
				l.post(probe[:])
			}
			c.poll()
			if l.in.received == 0 || l.ended == nil && (l.heard.received == 0 || l.endpoint.pending() > 0) {
				return cmp.Or(l.ended, l.failure())
			}
			l.in.read(probe[:])
			l.open = true
			c.halfOpen--
			c.list(l)
			return nil
		})
		waited := time.Since(start)
		switch {
		case err != nil:
			return fmt.Errorf("connecting over UCX: %w", err)
		case l.open:
			return nil
		case waited > connectTimeout:
			return fmt.Errorf("no answer over UCX for %v, though the peer answered over TCP", connectTimeout)
		}
		time.Sleep(min(waited/8, 10*time.Millisecond))
	}
}
