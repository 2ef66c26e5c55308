package trace

import (
	"sync/atomic"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
)

// A Tracer records the calls of a PE that is written in Go. A goroutine
// borrows a track for each call, from the list that its address picks.
type Tracer struct {
	*Recorder
	lists [1 << listBits]atomic.Pointer[Call]
}

const listBits, nameBits = 6, 7

// A Call is a track, with the call that is in progress on it.
type Call struct {
	goroutine atomic.Uint64 // zero while the track is free
	next      *Call
	track     *Track
	events    []Event
	event     *Event
	names     [1 << nameBits]struct {
		call     string
		category event.Category
		name     Name
	}
}

func spread(address uint64, bits int) uint64 { return address * 0x9e3779b97f4a7c15 >> (64 - bits) }

// Begin implements event.Observer. Calls that the goroutine makes meanwhile are part of this one.
func (t *Tracer) Begin(e event.Call) event.Ender {
	category, call := e.Category, e.Name
	c := t.borrow()
	if c == nil {
		return nil
	}
	known := &c.names[spread(addressOf(call), nameBits)]
	if known.call != call || known.category != category {
		known.category = category
		if known.call, known.name = call, t.Name(category, call); known.name == 0 {
			known.call = ""
			c.goroutine.Store(0)
			t.Missed().Add(1)
			return nil
		}
	}
	head := c.track.Head.Load()
	if head == c.track.Limit {
		t.MakeRoom(c.track)
	}
	c.event = &c.events[head/2&c.track.Mask]
	*c.event = Event{Start: ticks(), Bytes: int64(e.Bytes), Name: known.name, Target: int32(e.Target)}
	atom.StoreRelease32(&c.track.Head, head+1)
	if category == event.Setup && t.job.State(t.rank) == job.Finalized {
		t.Flush() // the PE may be starting again, and the file must no longer say that it is complete
	}
	return c
}

func (t *Tracer) borrow() *Call {
	self := callers.Running()
	list := &t.lists[spread(self, listBits)]
	first := list.Load()
	for c := first; c != nil; c = c.next {
		if c.goroutine.Load() == self {
			return nil
		}
	}
	for c := first; c != nil; c = c.next {
		if c.goroutine.CompareAndSwap(0, self) {
			return c
		}
	}
	c := &Call{next: first}
	if c.track, c.events = t.NewTrack(); c.track == nil {
		t.Missed().Add(1)
		return nil
	}
	c.goroutine.Store(self)
	for !list.CompareAndSwap(c.next, c) {
		c.next = list.Load()
	}
	return c
}

// End implements event.Ender.
func (c *Call) End(returned bool) {
	if c.event.End = ticks(); !returned {
		c.event.Name |= unfinished
	}
	atom.StoreRelease32(&c.track.Head, c.track.Head.Load()+1)
	atom.StoreRelease64(&c.goroutine, 0)
}
