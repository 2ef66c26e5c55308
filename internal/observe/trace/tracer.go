package trace

import (
	"strings"
	"sync/atomic"

	"github.com/farside/farside/internal/base/atom"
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
		category Category
		name     Name
	}
}

func spread(address uint64, bits int) uint64 { return address * 0x9e3779b97f4a7c15 >> (64 - bits) }

// Begin records the start of a call, on which the goroutine must defer End.
// Calls that it makes meanwhile are part of that one.
func (t *Tracer) Begin(category Category, call string, target, bytes int) *Call {
	c := t.borrow()
	if c == nil {
		return nil
	}
	known := &c.names[spread(addressOf(call), nameBits)]
	if known.call != call || known.category != category {
		own := strings.Clone(call) // so that no argument escapes
		known.category = category
		if known.call, known.name = own, t.Name(category, own); known.name == 0 {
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
	*c.event = Event{Start: ticks(), Bytes: int64(bytes), Name: known.name, Target: int32(target)}
	atom.StoreRelease32(&c.track.Head, head+1)
	if category == Setup && t.job.State(t.rank) == job.Finalized {
		t.Flush() // the PE may be starting again, and the file must no longer say that it is complete
	}
	return c
}

func (t *Tracer) borrow() *Call {
	self := goroutine()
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

// End records the end of a call. One that panics is marked as unfinished.
func (c *Call) End() {
	if c == nil {
		return
	}
	c.event.End = ticks()
	cause := recover()
	if cause != nil {
		c.event.Name |= unfinished
	}
	atom.StoreRelease32(&c.track.Head, c.track.Head.Load()+1)
	atom.StoreRelease64(&c.goroutine, 0)
	if cause != nil {
		panic(cause)
	}
}
