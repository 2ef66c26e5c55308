package trace

import (
	"sync/atomic"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/ticks"
)

// A Tracer records the calls of a PE that is written in Go. A goroutine
// borrows a track for each call, from the list that its address picks.
type Tracer struct {
	*Recorder
	// Stopped, unless it is nil, is called in place of recording once the trace has reached its limit.
	Stopped func()
	lists   [1 << listBits]atomic.Pointer[Call]
}

const listBits, nameBits = 6, 7

// A Call is a track, with the call that is in progress on it.
type Call struct {
	goroutine atomic.Uint64 // zero while the track is free
	next      *Call
	recorder  *Recorder
	track     *Track
	events    []Event
	event     *Event // nil while the call is paused
	paused    []Name
	names     [1 << nameBits]struct {
		call     string
		category event.Category
		name     Name
	}
}

func spread(address uint64, bits int) uint64 { return address * 0x9e3779b97f4a7c15 >> (64 - bits) }

// Touch implements event.Tool.
func (*Tracer) Touch(event.Access, []byte) {}

// Note implements event.Tool.
func (t *Tracer) Note(s event.Step) {
	if s.Kind == event.Finalized {
		t.Flush()
	}
}

// Begin implements event.Tool. Calls that the goroutine makes meanwhile are part of this one.
func (t *Tracer) Begin(e event.Call) event.Ender {
	if t.HasStopped() {
		if t.Stopped != nil {
			t.Stopped()
		}
		return nil
	}
	category, call := e.Category, e.Name
	if category == event.Aside {
		return t.pause()
	}
	c := t.borrow()
	if c == nil {
		return nil
	}
	known := &c.names[spread(addressOf(call), nameBits)]
	if known.call != call || known.category != category {
		known.category = category
		if known.call, known.name = call, t.Name(category, call); known.name == 0 {
			known.call = ""
			c.release()
			t.Missed.Add(1)
			return nil
		}
	}
	c.start(known.name, e.Target, e.Bytes)
	if category == event.Setup && t.job.State(t.rank) == job.Finalized {
		t.Flush() // the PE may be starting again, and the file must no longer say that it is complete
	}
	return c
}

func (c *Call) start(name Name, target, bytes int) {
	head := c.track.Head.Load()
	if head == c.track.Limit {
		c.recorder.MakeRoom(c.track)
	}
	c.event = &c.events[head/2&c.track.Mask]
	*c.event = Event{Start: ticks.Now(), Bytes: int64(bytes), Name: name, Target: int32(target)}
	atom.StoreRelease32(&c.track.Head, head+1)
}

// pause interrupts the goroutine's call, if there is one. The rest of it is another event.
func (t *Tracer) pause() event.Ender {
	self := callers.Running()
	for c := t.lists[spread(self, listBits)].Load(); c != nil; c = c.next {
		if c.goroutine.Load() == self && c.event != nil {
			c.paused = append(c.paused, c.event.Name)
			c.End(true)
			return pausedCall{c}
		}
	}
	return nil
}

type pausedCall struct{ *Call }

// End ends the pause.
func (c pausedCall) End(bool) {
	last := len(c.paused) - 1
	c.start(c.paused[last], continued, event.None)
	c.paused = c.paused[:last]
}

func (t *Tracer) borrow() *Call {
	self := callers.Running()
	list := &t.lists[spread(self, listBits)]
	first := list.Load()
	for c := first; c != nil; c = c.next {
		if c.goroutine.Load() != self {
			continue
		}
		if c.event != nil {
			return nil
		}
		return c
	}
	for c := first; c != nil; c = c.next {
		if c.goroutine.CompareAndSwap(0, self) {
			return c
		}
	}
	c := &Call{next: first, recorder: t.Recorder}
	if c.track, c.events = t.NewTrack(); c.track == nil {
		t.Missed.Add(1)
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
	c.event.End = ticks.Now()
	if !returned {
		c.event.Name |= unfinished
	}
	atom.StoreRelease32(&c.track.Head, c.track.Head.Load()+1)
	c.release()
}

func (c *Call) release() {
	c.event = nil
	if len(c.paused) == 0 {
		atom.StoreRelease64(&c.goroutine, 0)
	}
}
