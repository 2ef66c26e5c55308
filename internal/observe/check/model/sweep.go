package model

import (
	"slices"
)

// A sweep keeps a region's shadow within a few times its size. It drops the entries that are over for all threads, and merges some if too many are left.
const (
	leastCredit = 128
	mostAside   = regionSize / 128
	mostRanges  = regionSize / 128
)

func (m *Model) sweepIfDue(g *region, s span) {
	if g.credit < 0 {
		m.sweep(g, s)
	}
}

func (m *Model) sweep(g *region, s span) {
	g.isShared = false
	kept, cost := 0, leastCredit
	drop := func(list *[]entry) {
		deleteEntries(list, func(e *entry) bool {
			isSettled := m.isSettled(e, s.owner)
			g.isShared = g.isShared || !isSettled && !e.isOwn(s.owner)
			return isSettled
		})
		kept += len(*list)
	}
	drop(&g.aside)
	if len(g.aside) > mostAside {
		m.placeAside(g, s)
	}
	kept = 0
	for i, p := range g.pages {
		before := kept
		g.eachList(int32(i*pageSize), int32((i+1)*pageSize), drop)
		if kept == before {
			g.pages[i] = nil
		} else if p.lines != nil {
			cost += 4
		}
	}
	if kept > mostRanges {
		kept -= g.mergeRanges(s.owner)
	}
	for _, sheets := range []*[]entry{&g.ownSheets, &g.sheets} {
		drop(sheets)
		*sheets = mergeSheets(*sheets)
	}
	g.credit = cost + kept + len(g.aside) + 4*len(g.ownSheets)
}

// deleteEntries is slices.DeleteFunc without its copies.
func deleteEntries(list *[]entry, isNeedless func(*entry) bool) {
	kept := 0
	for i := range *list {
		if e := &(*list)[i]; !isNeedless(e) {
			if i != kept {
				(*list)[kept] = *e
			}
			kept++
		}
	}
	clear((*list)[kept:])
	*list = (*list)[:kept]
}

// isSettled reports whether an access is over for all threads, and observing it would teach them nothing.
func (m *Model) isSettled(e *entry, owner uint16) bool {
	if e.isOpen() {
		if m.floor(e.route.quieted, nil) < e.time {
			return false
		}
	} else if m.floor(e.thread.ran, e.thread) < e.time {
		return false
	}
	if !e.mayRaiseFlag {
		return true
	}
	if m.floor(e.thread.ran, e.thread) < e.latest() || e.isSignal() && m.floor(e.route.quieted, nil) < e.latest() {
		return false
	}
	if e.isOwn(owner) {
		return true
	}
	return !slices.ContainsFunc(e.route.context.streams, func(s *stream) bool { return e.known.at(s.fenced) > m.floor(s.quieted, nil) })
}

// A floor is the least time that all threads had in a dimension, as of the model's.
type floor struct{ time, asOf uint64 }

// floor leaves out one thread, whose own dimension it may be.
func (m *Model) floor(d dimension, except *thread) uint64 {
	if m.started < m.size {
		return 0
	}
	m.floors = append(m.floors, make([]floor, max(int(d)+1-len(m.floors), 0))...)
	f := &m.floors[d]
	if f.asOf != m.now {
		f.time, f.asOf = m.now, m.now
		for _, t := range m.threads {
			if t != except {
				f.time = min(f.time, t.known.at(d))
			}
		}
	}
	return f.time
}
