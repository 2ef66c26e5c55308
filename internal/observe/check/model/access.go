package model

import "github.com/farside/farside/internal/observe/check/record"

// access judges an access, or with a sheet those that it has, and adds it to the shadow.
func (m *Model) access(t *thread, r *record.Record, bits *sheet) {
	e, s := t.entryOf(r), spanOf(t, r)
	e.mayRaiseFlag = e.writes() && e.kind != record.Write && (!s.isPrivate || e.kind == record.AtomicStore)
	if e.mayRaiseFlag || e.isOpen() || e.isPosted() {
		e.route = t.route(r.Context, r.Target)
	}
	if !e.isFlag() && !e.isOpen() || r.Flags&record.Gathered != 0 {
		t.finishedAt = t.time
	}
	if e.isFlag() {
		m.noteFlag(&e, s)
	}
	if e.isSignal() {
		e.route.signalledAt = e.time
	}
	if e.isAtomic() && e.flags&record.Later != 0 {
		e.route.context.unseen[s] = struct{}{}
	}
	m.shadowOf(s).eachRegion(s.address, s.size, true, func(g *region, base uint64, start, end int32) {
		e.start, e.end, e.mask, s.address = start, end, bits.maskFor(base), base
		if !e.isOwn(s.owner) {
			m.share(g, s)
		}
		switch {
		case bits != nil:
			m.addSheet(g, &e, s)
		case g.isShared:
			m.addRange(g, &e, s)
		default:
			g.aside = append(g.aside, e)
		}
		g.credit--
		m.sweepIfDue(g, s)
	})
}

func (m *Model) share(g *region, s span) {
	if !g.isShared {
		m.uncover(s)
		m.placeAside(g, s)
		g.isShared = true
	}
}

// placeAside moves the entries that were put aside to their pages.
func (m *Model) placeAside(g *region, s span) {
	for i := range g.aside {
		if e := &g.aside[i]; !m.isSettled(e, s.owner) {
			m.addRange(g, e, s)
		}
	}
	g.aside = nil
}

func (m *Model) addRange(g *region, e *entry, s span) {
	m.compareSheets(g, e, s)
	for end := e.end; e.start < end; e.start = e.end {
		e.end = min(end, endOfPage(e.start))
		p := g.page(e.start)
		m.compare(g, &p.wide, e, s, !isNarrow(e.start, e.end)) // small holes would make the list long
		for lines, i := p.linesOf(e.start, e.end), 0; i < len(lines); i++ {
			m.compare(g, &lines[i], e, s, true)
		}
		p.add(e)
	}
}

func (m *Model) addSheet(g *region, e *entry, s span) {
	if seen := g.takeSeen(e); seen != nil {
		m.addSheet(g, seen, s)
	}
	if g.isShared {
		m.compareSheets(g, e, s)
		g.eachList(e.start, e.end, func(list *[]entry) {
			m.compareWhole(g, *list, e, s)
			g.credit -= 1 + len(*list)/4 // as a sweep may spare the next sheet this
		})
	}
	sheets := g.sheetsLike(e, s.owner)
	*sheets = append(*sheets, *e)
	g.credit -= len(e.mask.words) / 16
}

func (m *Model) compareSheets(g *region, e *entry, s span) {
	m.compareWhole(g, g.sheets, e, s)
	if !e.isOwn(s.owner) {
		m.compareWhole(g, g.ownSheets, e, s)
	}
}

// compareWhole looks for races of a new entry, where one side is a sheet. Then the order is quicker to tell than the overlap.
func (m *Model) compareWhole(g *region, list []entry, e *entry, s span) {
	for i := range list {
		old := &list[i]
		if !old.spans(e.start, e.end) || !old.mayRaceWith(e) || old.precedes(e) || old.follows(e) || m.mayHaveBeenSeen(g, old, e, s) {
			continue
		}
		if at := overlap(old, e, 0); at < regionSize {
			m.suspect(old, e, s, at)
		}
	}
}

// compare looks for races between ranges, in the region at s. With cuts, it also drops what the new one makes needless.
func (m *Model) compare(g *region, list *[]entry, e *entry, s span, cuts bool) {
	for i, start, end := 0, e.start, e.end; i < len(*list); i++ {
		old := &(*list)[i]
		if !old.spans(start, end) {
			continue
		}
		isNeedless := e.standsFor(old) && e.time >= old.time
		switch {
		case !old.mayRaceWith(e):
		case old.precedes(e):
			isNeedless = isNeedless || e.writes() && !e.isAtomic() && !g.hidesFlag(old, e)
		case old.follows(e), m.mayHaveBeenSeen(g, old, e, s):
		default:
			m.suspect(old, e, s, max(start, old.start))
		}
		if isNeedless && cuts && cut(list, i, start, end) {
			i--
		}
	}
}

// hidesFlag reports whether an observer could learn less from a write than from the one that it replaces, which may be what it has seen.
func (g *region) hidesFlag(old, next *entry) bool {
	return old.mayRaiseFlag && (next.thread.hasSeen(old.thread) < old.latest() || !next.mayRaiseFlag && len(g.watchers) > 0)
}

// free forgets some memory. A call that came before, and is still open there, races with its next use.
func (m *Model) free(t *thread, r *record.Record) {
	e, s := t.entryOf(r), spanOf(t, r)
	shadow, at := m.shadowOf(s), s
	m.uncover(s)
	shadow.eachRegion(s.address, s.size, false, func(g *region, base uint64, start, end int32) {
		e.start, e.end, at.address = start, end, base
		forget := func(list *[]entry) {
			for i := range *list {
				old := &(*list)[i]
				isOpen := old.isOpen() && old.spans(start, end) && t.hasSeen(old.thread) >= old.time && !old.isOverFor(t)
				if isOpen && r.Flags&record.Silent == 0 && old.has(start, end) {
					m.suspect(old, &e, at, old.first(start, end))
				}
			}
			cutAll(list, start, end)
		}
		for _, w := range g.watchers { // as their own records will find no flag here
			m.observe(w.thread, span{s.owner, s.isPrivate, base + uint64(start), uint64(end - start)}, nil, nil)
		}
		isWhole := end-start == regionSize && len(g.inflows) == 0 && len(g.watchers) == 0
		if !isWhole {
			m.placeAside(g, at)
		}
		forget(&g.ownSheets)
		forget(&g.sheets)
		g.eachList(start, end, forget)
		if isWhole {
			*shadow.place(base, false) = nil
		}
	})
}
