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
	targets []*pe // that may take them for flags
	// It may learn from others meanwhile, unseen as yet, by what it observes in these.
	watched []*region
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
	s, route, isOpen := spanOf(t, r), t.route(r.Context, r.Target), r.Flags&record.Later != 0
	m.shadowOf(s).eachRegion(s.address, s.size, true, func(g *region, _ uint64, _, _ int32) {
		if r.Flags&record.Fetches != 0 && !slices.Contains(g.watchers, from) {
			g.watchers, from.watched = append(g.watchers, from), append(from.watched, g)
		}
		if r.Flags&record.Silent != 0 {
			return
		}
		target := m.pe(s.owner)
		isNews := isOpen || target != t.pe // a PE learns nothing by polling for its own stores
		if isNews && r.Type != record.NoFlags && !slices.Contains(from.targets, target) {
			from.targets = append(from.targets, target)
			target.inflows = append(target.inflows, from)
		}
		if slices.ContainsFunc(g.inflows, func(f inflow) bool { return f.stretch == from && f.route == route && f.isOpen == isOpen }) {
			return
		}
		if len(from.regions) == 0 {
			t.streaming++
		}
		g.inflows, from.regions = append(g.inflows, inflow{from, route, isOpen, nil}), append(from.regions, g)
	})
}

// endStretch follows the segment that has what the thread has streamed.
func (m *Model) endStretch(from *stretch) {
	for _, target := range from.targets {
		target.inflows = slices.DeleteFunc(target.inflows, func(s *stretch) bool { return s == from })
	}
	for _, g := range from.regions {
		g.inflows = slices.DeleteFunc(g.inflows, func(f inflow) bool { return f.stretch == from })
	}
	if len(from.regions) > 0 {
		from.thread.streaming--
	}
	for _, g := range from.watched {
		g.watchers = slices.DeleteFunc(g.watchers, func(s *stretch) bool { return s == from })
	}
	clear(from.regions)
	clear(from.watched)
	m.tick(from.thread)
	from.since, from.regions, from.targets, from.watched = m.now, from.regions[:0], from.targets[:0], from.watched[:0]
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
		if len(f.watched) > 0 || f.thread.pe.isBlind {
			m.learnUnsaid(t, f.stretch)
		}
	}
}

// mayHaveBeenSeen reports whether one of two accesses is a flag that somebody may have observed with no record as yet, and told the other's thread of.
func (m *Model) mayHaveBeenSeen(g *region, old, next *entry, s span) bool {
	isSeenBefore := func(flag, other *entry, at moment) bool {
		return flag.mayRaiseFlag && (m.mayHaveBeenPolled(flag, other, at, s) || slices.ContainsFunc(g.watchers, func(w *stretch) bool {
			return w.thread != at.thread && at.hasSeen(w.thread) >= max(w.since, flag.time)
		}))
	}
	return isSeenBefore(old, next, next.thread.present()) || isSeenBefore(next, old, old.moment())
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
	seen.start, seen.end, seen.mask = e.takeShared(&observed, at)
	seen.isSeen = true
	return &seen
}
