package fabric

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/transport/carrier"
)

// connectTimeout is how long a provider has to reach a peer that has just answered over its session.
const connectTimeout, optionalTimeout = 20 * time.Second, 3 * time.Second

// A greeting goes each way over a session, followed by the provider's name and address.
type greeting struct {
	Magic                     [4]byte
	Token                     token
	NameLength, AddressLength uint16
}

var magic = [4]byte{'F', 'A', 'B', 3}

func (c *fabricCarrier) errOtherCarrier() error {
	return errors.New("the peer is not using " + c.traits.Name)
}

func (c *fabricCarrier) Open(s *carrier.Session) (carrier.Link, error) {
	lookAtStreams()
	defer sys.HoldClosedStreams()() // a provider may dial and accept on a thread of its own, until the link is proved
	l := &link{carrier: c, peer: int32(s.Peer)}
	_, _ = rand.Read(mem.BytesOf(&l.mine)) // never fails
	l.mine &^= 1
	err := c.introduce(l, s)
	if err == nil {
		err = c.agree(s, func(refusal <-chan error) error { return c.prove(l, refusal) })
	}
	if err == nil {
		if err = c.whileOpen(func() error { return c.watch(l, s) }); err == nil {
			return l, nil
		}
	}
	l.Close()
	if _, isRefusal := errors.AsType[*connectError](err); isRefusal && c.optional {
		return c.openPlain(s)
	}
	s.Abandon()
	return nil, err
}

// A connectError says that the provider did not connect, as both ends know. Their session is still good.
type connectError struct {
	name  string
	cause error
}

func (e *connectError) Error() string {
	return "connecting over " + e.name + ": " + strings.TrimPrefix(e.cause.Error(), e.name+": ")
}

// agree runs a step on both ends of a session, and fails on both if it does on one. The step may give up once it gets the other's refusal.
func (c *fabricCarrier) agree(s *carrier.Session, step func(refusal <-chan error) error) error {
	refusal, theirs := make(chan error, 1), make(chan error, 1)
	go func() {
		reason, err := readReason(s)
		if err != nil {
			err = fmt.Errorf("connecting over %s: %w", c.traits.Name, err)
		} else if reason != "" {
			err = &connectError{c.traits.Name, errors.New("it failed at the peer: " + reason)}
		}
		if err != nil {
			refusal <- err
		}
		theirs <- err
	}()
	own := step(refusal)
	writeReason(s, own)
	err := <-theirs
	if _, isRefusal := errors.AsType[*connectError](err); own != nil && (err == nil || isRefusal && !errors.Is(own, err)) {
		return &connectError{c.traits.Name, own}
	}
	return err
}

// writeReason tells the peer why a step has failed, or that it has not. If the session has failed, reading tells.
func writeReason(w io.Writer, failure error) {
	var reason []byte
	if failure != nil {
		reason = []byte(failure.Error())
	}
	reason = reason[:min(len(reason), math.MaxUint8)]
	_, _ = w.Write(append([]byte{byte(len(reason))}, reason...))
}

func readReason(r io.Reader) (string, error) {
	var length [1]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return "", err
	}
	reason := make([]byte, length[0])
	_, err := io.ReadFull(r, reason)
	return string(reason), err
}

func (c *fabricCarrier) openPlain(s *carrier.Session) (l carrier.Link, err error) {
	err = c.whileOpen(func() (err error) {
		c.plain[int32(s.Peer)] = false
		l, err = c.sessions.Open(s)
		return err
	})
	return l, err
}

// watch opens a proved link, whose session from now on only tells of the peer's end.
func (c *fabricCarrier) watch(l *link, s *carrier.Session) (err error) {
	if l.session, err = c.sessions.Open(s); err == nil {
		l.open, c.byPeer[l.peer] = true, append(c.byPeer[l.peer], l)
		c.list(l)
	}
	return err
}

func (c *fabricCarrier) introduce(l *link, s *carrier.Session) error {
	name := c.traits.Name
	hello, _ := binary.Append(nil, binary.LittleEndian, greeting{magic, l.mine, uint16(len(name)), uint16(len(c.address))})
	if _, err := s.Write(slices.Concat(hello, []byte(name), c.address)); err != nil {
		return err
	}
	var g greeting
	if err := binary.Read(s, binary.LittleEndian, &g); err != nil {
		return fmt.Errorf("connecting over %s: waiting for the peer's address: %w", name, err)
	}
	if g.Magic != magic || g.AddressLength == 0 {
		return c.errOtherCarrier()
	}
	rest := make([]byte, int(g.NameLength)+int(g.AddressLength))
	if _, err := io.ReadFull(s, rest); err != nil {
		return fmt.Errorf("connecting over %s: waiting for the peer's address: %w", name, err)
	}
	// Neither end sends a message until the other knows its token and can answer.
	return c.agree(s, func(<-chan error) error {
		return c.whileOpen(func() (err error) {
			if theirs := string(rest[:g.NameLength]); theirs != name {
				return errors.New("the peer is using " + theirs)
			}
			if len(c.plain) > 0 {
				return errors.New("it has failed before")
			}
			if l.endpoint, err = c.provider.Connect(rest[g.NameLength:]); err == nil {
				l.theirs, c.byToken[l.mine] = g.Token, l
				c.halfOpen++
				c.ring() // the endpoint may use a device that is not armed
			}
			return err
		})
	})
}

func (c *fabricCarrier) whileOpen(f func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	return f()
}

// prove sends a byte each way. A provider connects in the background, and would not tell if it never got through.
func (c *fabricCarrier) prove(l *link, refusal <-chan error) error {
	var probe [1]byte
	start, limit := time.Now(), connectTimeout
	if c.optional {
		limit = optionalTimeout
	}
	for {
		err := c.whileOpen(func() error {
			if l.sent == 0 {
				l.sendSome(probe[:])
				l.askForReceipt()
			}
			c.poll(1)
			if l.in.received == 0 || l.ended == nil && (l.peerReceived == 0 || l.toldReceived == 0 || l.endpoint.Pending() > 0) {
				return cmp.Or(l.ended, l.failure())
			}
			l.in.read(probe[:])
			l.proved = true
			c.halfOpen--
			return nil
		})
		waited := time.Since(start)
		switch {
		case err != nil || l.proved:
			return err
		case waited > limit:
			return fmt.Errorf("no answer for %v, though the peer answered over TCP", limit)
		}
		select {
		case err := <-refusal:
			return err
		case <-time.After(min(waited/8, 10*time.Millisecond)):
		}
	}
}
