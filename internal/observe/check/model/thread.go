package model

import "github.com/farside/farside/internal/observe/check/record"

// A thread's time is the model's, as of its latest record.
type thread struct {
	pe   *pe
	ran  dimension // how far it has run
	time uint64
	// stamp is the time of the access that is being replayed, which is earlier if it was gathered.
	stamp     uint64
	phase     uint16 // counts its meetings
	streaming int    // how many of its stretches do so
	taughtIn  uint64 // the number of a lesson
	// finishedAt is when it last finished an access that was not a flag.
	finishedAt uint64
	// known is what happens before its next step. Its own dimension there may be behind time.
	known   clock
	frozen  *clock        // a copy of it for entries to share, or nil
	streams table[stream] // by context
}

// hasSeen returns up to which time another thread's steps happen before this one's next.
func (t *thread) hasSeen(other *thread) uint64 {
	if other == t {
		return t.time
	}
	return t.known.at(other.ran)
}

func (t *thread) raise(d dimension, time uint64) {
	if t.known.raise(d, time) {
		t.frozen = nil
	}
}

func (t *thread) join(c *clock) {
	if t.known.join(c) {
		t.frozen = nil
	}
}

func (t *thread) snapshot() *clock {
	if t.frozen == nil {
		t.frozen = new(t.known)
	}
	return t.frozen
}

// tell adds all that the thread knows to c.
func (t *thread) tell(c *clock) {
	c.join(&t.known)
	c.raise(t.ran, t.time)
}

// A stream is one thread's operations on one context.
type stream struct {
	thread          *thread
	context         *context
	quieted, fenced dimension
	routes          table[route] // by target
	// These are a route's delivered and signalled, for all routes at once.
	arrived, allSignalled dimension
	signalledAt           uint64 // the time of its latest signal
}

// A context has the streams of all threads of its PE, as a fence or a quiet covers those too.
type context struct {
	streams []*stream
	// unseen has the words whose non-blocking atomics will have observed them by the next quiet.
	unseen map[span]struct{}
}

// A route is a stream's operations on one PE. Its dimensions are made when something is first known of them.
type route struct {
	*stream
	target    uint16
	delivered dimension
	completed dimension // gets too
	awaitedAt uint64    // the time of the latest write that the target has seen through a call
	flag      unseenFlag
	signalled [record.Signals + 1]dimension
}

func (m *Model) dimension(d *dimension) dimension {
	if *d == 0 {
		m.dimensions++
		*d = m.dimensions
	}
	return *d
}

func (t *thread) route(id, target uint16) *route {
	s := t.streams.at(id)
	if s == nil {
		s = t.streams.set(id, &stream{thread: t, context: t.pe.context(id)})
		s.context.streams = append(s.context.streams, s)
	}
	if r := s.routes.at(target); r != nil {
		return r
	}
	return s.routes.set(target, &route{stream: s, target: target})
}
