package model

import "github.com/farside/farside/internal/observe/check/record"

// observe has a thread learn what the writes to some bytes carry. By is the record that does so, or nil.
func (m *Model) observe(t *thread, s span, bits *sheet, by *record.Record) {
	mayLearnFromOwner := t.pe.rank != s.owner || len(t.pe.threads) > 1
	if mayLearnFromOwner && !m.shadowOf(s).isSharedAt(s.address, s.size) {
		m.uncover(s)
	}
	m.shadowOf(s).eachRegion(s.address, s.size, false, func(g *region, base uint64, start, end int32) {
		s.address = base
		l := look{t, by, s, g, entry{start: start, end: end, mask: bits.maskFor(base)}}
		if mayLearnFromOwner {
			m.placeAside(g, s)
			m.observeList(&l, &g.ownSheets)
		}
		m.observeInflows(t, g, &l.at)
		g.eachList(start, end, func(list *[]entry) { m.observeList(&l, list) })
		m.observeList(&l, &g.sheets)
		m.sweepIfDue(g, s)
	})
}

// A look is the part of an observation that lies in one region.
type look struct {
	thread *thread
	by     *record.Record
	s      span
	region *region
	at     entry // has only its bytes
}

func (l *look) isBy(kind record.Kind) bool { return l.by != nil && l.by.Kind == kind }

func (m *Model) observeList(l *look, list *[]entry) {
	t := l.thread
	for i := len(*list) - 1; i >= 0; i-- { // as entries that are cut or added go to the end
		e := &(*list)[i]
		if !e.writes() || !e.spans(l.at.start, l.at.end) {
			continue
		}
		at := overlap(e, &l.at, 0)
		if at == regionSize {
			continue
		}
		// An atomic with a result may be the other side's own poll.
		if e.mayRaiseFlag && e.flags&record.Fetches == 0 && l.isBy(record.Observe) && e.route.target == t.pe.rank {
			e.route.awaitedAt = max(e.route.awaitedAt, e.time)
		}
		switch {
		case e.witness == t:
		case e.mayRaiseFlag:
			// What a volatile load reads is taken for a flag, unless the PE has waited for a later write.
			if l.isBy(record.VolatileLoad) && !e.isMerged && e.time < e.route.awaitedAt && t.hasSeen(e.thread) >= e.time && !e.isOverFor(t) {
				m.suspectLook(l, e, at)
			}
			m.learn(t, e)
			if e.witness == nil {
				l.witness(list, i, at)
			} else if t.streaming > 0 { // those who have seen its stream may not know of the witness
				e.isSeen = true
			}
		case l.by != nil && e.kind == record.Write && e.isOpen() && !e.isOverFor(t): // a get's buffer is no flag
			m.suspectLook(l, e, at)
		}
	}
}

// witness notes that the bytes of entry i which the look has seen, from start on, have arrived. Only those are known to.
func (l *look) witness(list *[]entry, i int, start int32) {
	e := &(*list)[i]
	isAllSeen := e.mask == nil && l.at.start <= e.start && l.at.end >= e.end
	isOver := !isAllSeen && e.isOverFor(l.thread)
	if isAllSeen || isOver && l.thread.streaming > 0 { // those who have seen its stream may not know why it is over
		e.witness, e.witnessedAt = l.thread, l.thread.stamp
	}
	if isAllSeen || isOver {
		return
	}
	seen := *e
	seen.mask, seen.isMerged, seen.witness, seen.witnessedAt = nil, false, l.thread, l.thread.stamp
	if e.mask == nil {
		seen.start, seen.end = start, min(e.end, l.at.end)
		cut(list, i, seen.start, seen.end)
		*list = append(*list, seen)
		l.region.credit--
		return
	}
	if l.at.end-l.at.start > lineSize {
		seen.start, seen.end, seen.mask = e.takeShared(&l.at, start)
		*list = append(*list, seen)
		l.region.credit -= 1 + len(seen.mask.words)/16
		return
	}
	for ; start < regionSize; start = overlap(e, &l.at, start) {
		seen.start, seen.end = start&^(1<<e.mask.shift-1), e.mask.endOfElement(start)
		e.mask.remove(start, start+1)
		l.region.page(start).add(&seen)
		l.region.credit--
	}
}

func (m *Model) suspectLook(l *look, e *entry, at int32) {
	looker := l.thread.entryOf(l.by)
	looker.start, looker.end, looker.mask = l.at.start, l.at.end, l.at.mask
	if !e.follows(&looker) {
		m.suspect(e, &looker, l.s, at)
	}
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
	m.learnCarried(t, e.route, e.known, e.time)
	if e.isSignal() {
		t.raise(m.dimension(&e.route.signalled[e.signal]), e.latest())
	}
	if e.witness != nil && !e.isOverFor(t) {
		t.raise(e.witness.ran, e.witnessedAt)
	}
}
