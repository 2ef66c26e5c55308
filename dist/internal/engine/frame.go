package engine

import (
	"sync"

	"github.com/farside/farside/internal/base/mem"
)

// A header starts a frame, which has messages from one PE for one box of another.
type header struct {
	size     int    // of the messages
	stamp    uint64 // the sender's; the target handles the frame once its own is as high
	from, to int32
	box      int
}

// Frames are padded to a multiple of the header's size, so that no header wraps round a ring.
const frameAlign, headerSize = 32, 32

func padded(size int) int { return (size + frameAlign - 1) &^ (frameAlign - 1) }

func headerOf(frame []byte) *header { return mem.As[header](frame) }

func (h *header) frameSize() int { return headerSize + padded(h.size) }

// A Batch is a buffer of whole frames.
type Batch struct {
	bytes []byte
	home  *pool // nil for one that was made for a large message
}

type pool struct {
	sync.Pool
	size int
}

// take returns an empty batch with at least so much room.
func (p *pool) take(room int) *Batch {
	if room > p.size {
		return &Batch{bytes: make([]byte, 0, padded(room))}
	}
	if b, ok := p.Get().(*Batch); ok {
		return b
	}
	return &Batch{make([]byte, 0, p.size), p}
}

func (b *Batch) release() {
	if b.home != nil {
		b.bytes = b.bytes[:0]
		b.home.Put(b)
	}
}

// A queue holds batches, oldest first.
type queue struct {
	batches []*Batch
	first   int
	size    int // in bytes
}

func (q *queue) len() int     { return len(q.batches) - q.first }
func (q *queue) head() *Batch { return q.batches[q.first] }

// push adds a frame. If it lies in a batch of its own, the queue takes that over.
func (q *queue) push(frame []byte, own *Batch, p *pool) {
	q.size += len(frame)
	if q.len() > 0 {
		if tail := q.batches[len(q.batches)-1]; len(frame) <= cap(tail.bytes)-len(tail.bytes) {
			tail.bytes = append(tail.bytes, frame...)
			if own != nil {
				own.release()
			}
			return
		}
	}
	b := own
	if own == nil || cap(own.bytes) < p.size {
		b = p.take(len(frame))
		b.bytes = append(b.bytes, frame...)
		if own != nil {
			own.release()
		}
	}
	q.batches = append(q.batches, b)
}

func (q *queue) pop() *Batch {
	b := q.head()
	q.batches[q.first] = nil
	if q.first++; 2*q.first >= len(q.batches) {
		left := copy(q.batches, q.batches[q.first:])
		clear(q.batches[left:])
		q.batches, q.first = q.batches[:left], 0
	}
	q.size -= len(b.bytes)
	return b
}
