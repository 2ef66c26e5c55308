package carrier

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
)

// A frame has a header, a payload of at least one byte, and unless it is in the clear a tag. The header holds the
// length of the rest in its low bits, and a check of that length in the others. The tag would tell of a damaged
// length too, but only once that many bytes had come, which might be never.
const (
	HeaderSize = 4
	MaxPayload = 112 << 10
	// MaxFrame is the capacity that a buffer for Send needs.
	MaxFrame = HeaderSize + MaxPayload + tagSize

	lengthBits = 17
)

// headerFor takes the check from a multiplicative hash.
func headerFor(length int) uint32 {
	return uint32(length) | uint32(length)*0x9e3779b1>>lengthBits<<lengthBits
}

type inBuffer [2 * MaxFrame]byte

var inBuffers = sync.Pool{New: func() any { return new(inBuffer) }}

// A Channel carries whole frames over a Link, in order. Calls on it do not overlap.
type Channel struct {
	link    Link
	out, in *sealer // nil in the clear
	tagSize int

	buffer     *inBuffer // nil between turns, unless a frame has come in part
	start, end int       // of the unread bytes there
	failure    error
}

// Channel returns the Channel over the Link that a Carrier has made of s. There is only one, as a second would repeat its nonces.
func (s *Session) Channel(l Link, inClear bool) (c *Channel, err error) {
	if s.hasChannel {
		return nil, errors.New("the session has a channel already")
	}
	c, s.hasChannel = &Channel{link: l}, true
	if inClear {
		return c, nil
	}
	own, peers := listenersLabel, dialersLabel
	if s.hasDialed {
		own, peers = peers, own
	}
	c.tagSize = tagSize
	if c.out, err = newSealer(s, own); err == nil {
		c.in, err = newSealer(s, peers)
	}
	return c, err
}

// Send is the Link's, for one frame or for nothing. The caller leaves room for the header before the payload, and for the tag after it.
// The frame is sealed in place.
func (c *Channel) Send(frame []byte) (backlog int, err error) {
	if len(frame) <= HeaderSize {
		return c.link.Send(nil)
	}
	frame = frame[:len(frame)+c.tagSize]
	binary.LittleEndian.PutUint32(frame, headerFor(len(frame)-HeaderSize))
	if c.out != nil {
		if err := c.out.seal(frame[HeaderSize:]); err != nil {
			return 0, err
		}
	}
	return c.link.Send(frame)
}

// Receive returns the payload of the next frame, which is the caller's until it calls again. The caller goes on until it returns nil.
// An error is final, and nothing from the frame that caused it is returned.
func (c *Channel) Receive() (payload []byte, err error) {
	if c.failure == nil {
		payload, c.failure = c.receive()
	}
	return payload, c.failure
}

func (c *Channel) receive() ([]byte, error) {
	if c.buffer == nil {
		c.buffer = inBuffers.Get().(*inBuffer)
	}
	for {
		sealed, size, err := c.nextFrame()
		switch {
		case err != nil:
			return nil, err
		case sealed != nil && c.in != nil:
			return c.in.open(sealed)
		case sealed != nil:
			return sealed, nil
		case c.start == c.end || c.start+size > len(c.buffer):
			c.start, c.end = 0, copy(c.buffer[:], c.buffer[c.start:c.end])
		}
		// To stop short of the buffer's end leaves room for the frame that the read cuts, which then need not be moved.
		n, err := c.link.Receive(c.buffer[c.end:max(MaxFrame, c.start+size)])
		c.end += n
		if n == 0 {
			c.releaseIfEmpty()
			return nil, err
		}
	}
}

// nextFrame takes what follows the next header, if all of that has come. Otherwise it returns the frame's size, as far as it is known.
func (c *Channel) nextFrame() (sealed []byte, size int, err error) {
	unread := c.buffer[c.start:c.end]
	if len(unread) < HeaderSize {
		return nil, HeaderSize, nil
	}
	header := binary.LittleEndian.Uint32(unread)
	length := int(header & (1<<lengthBits - 1))
	if header != headerFor(length) || length <= c.tagSize || length > MaxPayload+c.tagSize {
		return nil, 0, fmt.Errorf("a frame has the damaged header %#08x", header)
	}
	size = HeaderSize + length
	if len(unread) < size {
		return nil, size, nil
	}
	c.start += size
	return unread[HeaderSize:size], size, nil
}

func (c *Channel) releaseIfEmpty() {
	if c.end == 0 {
		inBuffers.Put(c.buffer)
		c.buffer = nil
	}
}
