package chaos

import "github.com/farside/farside/internal/core"

// Contexts and targets beyond these share their streams, which only adds order.
const (
	contextBuckets = 16
	targetBuckets  = 256
)

// A stream is the operations of one context on one PE, which is what a fence orders.
type stream struct {
	last       uint64 // the latest wave that has any of them
	floor      uint64 // the same, as of the last fence
	fencedUpTo uint64 // the serial of the last operation before that fence
}

// An order knows which waves the fences so far leave open to an operation.
type order struct {
	serial   uint64 // of the latest operation
	contexts [contextBuckets]struct {
		fencedUpTo uint64
		streams    *[targetBuckets]stream
	}
}

func (o *order) fence(id core.ContextID) { o.contexts[id%contextBuckets].fencedUpTo = o.serial }

// streamOf also brings the stream up to date, so that a fence need not visit all.
func (o *order) streamOf(to core.Target) *stream {
	c := &o.contexts[to.Context%contextBuckets]
	if c.streams == nil {
		c.streams = new([targetBuckets]stream)
	}
	s := &c.streams[uint(to.Rank)%targetBuckets]
	if s.fencedUpTo != c.fencedUpTo {
		s.floor, s.fencedUpTo = s.last, c.fencedUpTo
	}
	return s
}
