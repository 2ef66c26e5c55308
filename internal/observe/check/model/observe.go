package model

import "github.com/farside/farside/internal/observe/check/record"

// observe has a thread learn what the writes to some bytes carry. By is the record that does so, or nil.
func (m *Model) observe(t *thread, s span, by *record.Record) {
	m.shadowOf(s).eachPage(s.address, s.size, false, func(p *page, base uint64, start, end uint16) {
		s.address = base
		p.eachList(start, end, func(list *[]entry) { m.observeList(t, list, s, start, end, by) })
	})
}

func (m *Model) observeList(t *thread, list *[]entry, s span, start, end uint16, by *record.Record) {
	for i := range len(*list) {
		e := &(*list)[i]
		if !e.spans(start, end) || !e.has(start, end) {
			continue
		}
		if e.carries != nil && by != nil && by.Kind == record.Observe && e.route.target == t.pe.rank {
			e.route.awaitedAt = max(e.route.awaitedAt, e.time)
		}
		switch {
		case e.witness == t:
		case e.carries != nil:
			// What a volatile load reads is taken for a flag, unless the PE has waited for a later write.
			if by != nil && by.Kind == record.VolatileLoad && e.time < e.route.awaitedAt && t.hasSeen(e.thread) >= e.time && !e.isOverFor(t) {
				m.suspectLook(t, e, s, start, end, by)
			}
			m.learn(t, e)
			if e.witness != nil || e.mask != nil || e.isOverFor(t) && (e.start < start || e.end > end) {
				continue
			}
			seen := *e // only these bytes are known to have arrived
			seen.start, seen.end, seen.witness, seen.witnessedAt = max(e.start, start), min(e.end, end), t, t.time
			if seen.start == e.start && seen.end == e.end {
				*e = seen
			} else {
				cut(list, i, start, end)
				*list = append(*list, seen)
			}
		case by != nil && e.kind == record.Write && e.isOpen() && !e.isOverFor(t): // a get's buffer is no flag
			m.suspectLook(t, e, s, start, end, by)
		}
	}
}

func (m *Model) suspectLook(t *thread, e *entry, s span, start, end uint16, by *record.Record) {
	look := m.entryOf(t, by)
	look.start, look.end = start, end
	m.suspect(e, &look, s)
}

// learnCarried takes what a write carries. What was fenced before it, for its context and target, has been delivered.
func (m *Model) learnCarried(t *thread, by *route, carries *clock, ran uint64) {
	t.join(carries)
	t.raise(by.thread.ran, ran)
	for _, s := range by.context.streams {
		if r, upTo := s.routes.at(by.target), carries.at(s.fenced); r != nil && upTo > 0 {
			t.raise(m.dimension(&r.delivered), upTo)
		}
	}
}

// learn follows seeing a write.
func (m *Model) learn(t *thread, e *entry) {
	m.learnCarried(t, e.route, e.carries, e.time)
	if e.kind == record.Update && e.signal != 0 {
		t.raise(m.dimension(&e.route.signalled[e.signal]), e.time)
	}
	if e.witness != nil && !e.isOverFor(t) {
		t.raise(e.witness.ran, e.witnessedAt)
	}
}
