package model

import (
	"slices"

	"github.com/farside/farside/internal/observe/check/record"
)

// A stretch is what a real thread does between two of its segments. All that it gathers then counts as done at its start.
type stretch struct {
	thread *thread
	since  uint64
	// If it streams writes, which the model has yet to hear of, these say where to.
	regions []*region
	targets []*pe
	// mayObserve says that it may learn from others meanwhile, unseen as yet.
	mayObserve bool
}

// An inflow is a stream of writes to a region. Any byte that is observed there may be one of them.
type inflow struct {
	*stretch
	route  *route
	isOpen bool  // its writes are
	seen   *mask // the bytes that have been observed, or nil
}

// Announce takes a record of the kind Streams.
func (m *Model) Announce(rank uint16, number uint32, r *record.Record) {
	from := m.stretch(rank, number)
	t := from.thread
	from.mayObserve = from.mayObserve || r.Flags&record.Fetches != 0 || t.pe.isBlind
	s, route, isOpen := spanOf(t, r), t.route(r.Context, r.Target), r.Flags&record.Later != 0
	m.shadowOf(s).eachRegion(s.address, s.size, true, func(g *region, _ uint64, _, _ int32) {
		if slices.ContainsFunc(g.inflows, func(f inflow) bool { return f.stretch == from && f.route == route && f.isOpen == isOpen }) {
			return
		}
		if len(from.regions) == 0 {
			t.streaming++
		}
		target := m.pe(s.owner)
		g.inflows, from.regions, from.targets = append(g.inflows, inflow{from, route, isOpen, nil}), append(from.regions, g), append(from.targets, target)
		target.inflows++
	})
}

// endStretch follows the segment that has what the thread has streamed.
func (m *Model) endStretch(from *stretch) {
	for i, g := range from.regions {
		g.inflows = slices.DeleteFunc(g.inflows, func(f inflow) bool { return f.stretch == from })
		from.targets[i].inflows--
	}
	if len(from.regions) > 0 {
		from.thread.streaming--
	}
	clear(from.regions)
	m.tick(from.thread)
	from.since, from.regions, from.targets, from.mayObserve = m.now, from.regions[:0], from.targets[:0], false
}

// observeInflows has a thread learn what the writes that are streamed to a region may carry.
func (m *Model) observeInflows(t *thread, g *region, looked *entry) {
	for i := range g.inflows {
		f := &g.inflows[i]
		if f.thread == t && f.since == t.stamp {
			continue
		}
		if f.isOpen {
			if f.seen == nil {
				f.seen = newMask(0)
			}
			f.seen.addEntry(looked)
		}
		m.learnCarried(t, f.route, &f.thread.known, f.since)
		if f.mayObserve {
			m.learnAll(t)
		}
	}
}

// takeSeen returns an entry for the bytes of a streamed sheet that have been observed, and takes them out of it. It is nil if there are none.
func (g *region) takeSeen(e *entry) *entry {
	i := slices.IndexFunc(g.inflows, func(f inflow) bool { return f.route == e.route && f.since == e.time && f.seen != nil })
	if i < 0 || !e.mayRaiseFlag || !e.isOpen() {
		return nil
	}
	observed, seen := entry{end: regionSize, mask: g.inflows[i].seen}, *e
	at := overlap(e, &observed, 0)
	if at == regionSize {
		return nil
	}
	for seen.mask, seen.isSeen = newMask(e.mask.shift), true; at < regionSize; at = overlap(e, &observed, at) {
		seen.mask.add(at, at+1)
		e.mask.remove(at, at+1)
	}
	return &seen
}

// learnAll has a thread learn whatever another may have learnt without saying so yet: all that any flag so far could carry.
func (m *Model) learnAll(t *thread) {
	if t.learntAllAt == m.now {
		return
	}
	t.learntAllAt = m.now
	for _, u := range m.threads {
		if u.streaming > 0 {
			t.raise(u.ran, m.now-1)
		} else {
			t.raise(u.ran, u.time-1)
		}
		t.join(&u.known)
		for _, s := range u.streams {
			if s == nil {
				continue
			}
			if fenced := u.known.at(s.fenced); fenced > 0 {
				t.raise(m.dimension(&s.arrived), fenced)
			}
			if s.signalledAt > 0 {
				t.raise(m.dimension(&s.allSignalled), s.signalledAt)
			}
		}
	}
}
