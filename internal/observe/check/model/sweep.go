package model

import (
	"slices"

	"github.com/farside/farside/internal/observe/check/record"
)

// A sweep keeps a region's shadow within a few times its size. It drops the entries that are over for all threads.
// If too many are left, it merges those of one site. The result has the earliest of their times, which only adds order.
const (
	leastCredit    = 128
	mostAside      = regionSize / 128
	mostRanges     = regionSize / 128
	fewestToMerge  = 32
	sheetsEachSite = 4
)

func (m *Model) sweep(g *region, s span) {
	g.isShared = false
	kept, cost := 0, leastCredit
	drop := func(list *[]entry) {
		*list = slices.DeleteFunc(*list, func(e entry) bool {
			isSettled := m.isSettled(&e, s.owner)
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
		kept -= g.mergeRanges()
	}
	drop(&g.sheets)
	g.mergeSheets()
	g.credit = cost + kept + len(g.aside)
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
	if !e.mayRaiseFlag || e.isOwn(owner) {
		return true
	}
	return !e.isMerged && !slices.ContainsFunc(e.route.context.streams, func(s *stream) bool { return e.known.at(s.fenced) > m.floor(s.quieted, nil) }) ||
		e.isMerged && m.floor(e.thread.ran, e.thread) >= e.known.at(e.thread.ran) && m.floor(e.route.quieted, nil) >= e.known.at(e.route.fenced)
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

// A lineage is the entries that may be merged.
type lineage struct {
	manner
	site, size uint32
	phase      uint16
	isOpen     bool
}

func (e *entry) lineage() lineage {
	size := e.size
	if e.isByProgram() && !e.isAtomic() {
		size = min(size, 9) // as ranges vary, and only a flag's matters
	}
	return lineage{e.manner(), e.site, size, e.phase, e.isOpen() && e.witness == nil}
}

// absorb adds another entry of its lineage to a merged one. Whoever observes that learns what the latest knew.
func (e *entry) absorb(other *entry) {
	e.mask.addEntry(other)
	e.start, e.end, e.time = min(e.start, other.start), max(e.end, other.end), min(e.time, other.time)
	e.known.join(other.known)
	e.known.raise(e.thread.ran, other.time)
}

// emptyLike returns a merged entry that is ready to absorb e.
func emptyLike(e *entry, shift uint8) entry {
	merged := *e
	merged.mask, merged.known, merged.isMerged = newMask(shift), new(clock), true
	merged.isSeen, merged.witness = e.isSeen || e.witness != nil, nil
	return merged
}

// mergeRanges returns how many have become part of a sheet. A signal's own time says what it delivers, so it is not merged.
func (g *region) mergeRanges() (count int) {
	type group struct {
		count, sheet int
		edges        int32
	}
	groups := map[lineage]*group{}
	g.eachList(0, regionSize, func(list *[]entry) {
		for i := range *list {
			e := &(*list)[i]
			key := e.lineage()
			of := groups[key]
			if of == nil {
				of = &group{sheet: -1}
				groups[key] = of
			}
			of.count, of.edges = of.count+1, of.edges|e.start|e.end
		}
	})
	g.eachList(0, regionSize, func(list *[]entry) {
		*list = slices.DeleteFunc(*list, func(e entry) bool {
			of := groups[e.lineage()]
			if of.count < fewestToMerge || e.signal != 0 && e.kind == record.Update {
				return false
			}
			if of.sheet < 0 {
				of.sheet, g.sheets = len(g.sheets), append(g.sheets, emptyLike(&e, shiftFor(of.edges)))
			}
			g.sheets[of.sheet].absorb(&e)
			count++
			return true
		})
		if len(*list) == 0 {
			*list = nil
		}
	})
	return count
}

// mergeSheets leaves the latest few of each site as they are.
func (g *region) mergeSheets() {
	if len(g.sheets) <= sheetsEachSite {
		return
	}
	type kin struct {
		lineage
		shift uint8
	}
	kinOf := func(e *entry) kin {
		k := kin{e.lineage(), e.mask.shift}
		k.phase = 0
		return k
	}
	left, oldest := map[kin]int{}, map[kin]int{}
	for i := range g.sheets {
		left[kinOf(&g.sheets[i])]++
	}
	kept := g.sheets[:0]
	for _, e := range g.sheets {
		k := kinOf(&e)
		i, isBegun := oldest[k]
		switch left[k]--; {
		case isBegun && left[k] >= sheetsEachSite-1:
			kept[i].absorb(&e)
		case !isBegun && left[k] >= sheetsEachSite:
			oldest[k], kept = len(kept), append(kept, emptyLike(&e, k.shift))
			kept[len(kept)-1].absorb(&e)
		default:
			kept = append(kept, e)
		}
	}
	clear(g.sheets[len(kept):])
	g.sheets = kept
}
