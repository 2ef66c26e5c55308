package chaos

import "github.com/farside/farside/internal/core"

// Contexts and targets beyond these share their records, which only adds order.
const (
	contextSlots = 16
	targetSlots  = 256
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
	contexts [contextSlots]struct {
		fencedUpTo uint64
		streams    *[targetSlots]stream
	}
}

func (o *order) fence(id core.ContextID) { o.contexts[id%contextSlots].fencedUpTo = o.serial }

// streamOf also brings the stream up to date, so that a fence need not visit all.
func (o *order) streamOf(to core.Target) *stream {
	c := &o.contexts[to.Context%contextSlots]
	if c.streams == nil {
		c.streams = new([targetSlots]stream)
	}
	s := &c.streams[uint(to.Rank)%targetSlots]
	if s.fencedUpTo != c.fencedUpTo {
		s.floor, s.fencedUpTo = s.last, c.fencedUpTo
	}
	return s
}
