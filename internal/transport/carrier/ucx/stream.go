//go:build cgo

package ucx

import (
	"bytes"
	"fmt"
	"sync"
)

// window is how far a sender may be ahead of what its peer has read.
const window = 1 << 20

// A queue of bytes holds no memory while it is empty.
type queue struct{ buffer *bytes.Buffer }

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (q *queue) bytes() []byte {
	if q.buffer == nil {
		return nil
	}
	return q.buffer.Bytes()
}

func (q *queue) len() int { return len(q.bytes()) }

func (q *queue) push(b []byte) {
	if len(b) == 0 {
		return
	}
	if q.buffer == nil {
		q.buffer = buffers.Get().(*bytes.Buffer)
	}
	q.buffer.Write(b)
}

func (q *queue) drop(n int) {
	if n == 0 {
		return
	}
	if q.buffer.Next(n); q.buffer.Len() == 0 {
		q.buffer.Reset()
		buffers.Put(q.buffer)
		q.buffer = nil
	}
}

// An incoming stream puts the bodies of messages back in order.
type incoming struct {
	queue
	received, consumed uint64
	early              map[uint64][]byte // by offset
	earlyBytes         int
}

func (in *incoming) add(offset uint64, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	limit := in.consumed + window
	if offset < in.received || offset > limit || uint64(len(body)) > limit-offset || in.len()+in.earlyBytes+len(body) > window {
		return fmt.Errorf("UCX brought %d bytes for offset %d, where [%d:%d] was open", len(body), offset, in.received, limit)
	}
	if offset > in.received {
		if in.early == nil {
			in.early = map[uint64][]byte{}
		}
		in.early[offset] = bytes.Clone(body)
		in.earlyBytes += len(body)
		return nil
	}
	for body != nil {
		in.push(body)
		in.received += uint64(len(body))
		body = in.early[in.received]
		delete(in.early, in.received)
		in.earlyBytes -= len(body)
	}
	return nil
}

func (in *incoming) read(b []byte) int {
	n := copy(b, in.bytes())
	in.drop(n)
	in.consumed += uint64(n)
	return n
}
