package model

import "github.com/farside/farside/internal/observe/check/record"

// Entries of one site can be merged into a sheet. That has the earliest of their times, which only adds order.
const (
	fewestToMerge  = 32
	sheetsEachSite = 4
)

// A lineage is the entries that may be merged. It has no padding, so it hashes quickly.
type lineage struct {
	thread      *thread
	route       *route
	site, size  uint32
	age         uint16
	kind        record.Kind
	flags       record.Flags
	typ, signal uint8
	isOpen      bool
	shift       uint8
}

func (e *entry) lineage() lineage {
	size := e.size
	if e.isByProgram() && !e.isAtomic() {
		size = min(size, 9) // as ranges vary, and only a flag's size matters
	}
	// Others may still be in the phase that its thread has just left. Races with them are not hidden by taking an older one's time.
	age := min(e.thread.phase-e.phase, 2)
	return lineage{e.thread, e.route, e.site, size, age, e.kind, e.flags, e.typ, e.signal, e.isOpen() && e.witness == nil, 0}
}

// absorb adds another entry of its lineage to a merged one. Whoever observes that learns what the latest knew.
func (e *entry) absorb(other *entry) {
	e.mask.addEntry(other)
	e.start, e.end, e.time = min(e.start, other.start), max(e.end, other.end), min(e.time, other.time)
	e.known.join(other.known)
	e.known.raise(e.thread.ran, other.time)
}

// mergedFrom returns a merged entry that has only e so far.
func mergedFrom(e *entry, shift uint8) entry {
	merged := *e
	merged.isSeen, merged.witness = e.isSeen || e.witness != nil, nil
	if !e.isMerged {
		merged.mask, merged.known, merged.isMerged = newMask(shift), new(clock), true
		merged.absorb(e)
	}
	return merged
}

// mergeRanges returns how many have become part of a sheet.
func (g *region) mergeRanges(owner uint16) (count int) {
	type group struct {
		count, sheet int
		edges        int32
	}
	groups := map[lineage]*group{}
	var groupOfEach []*group
	g.eachList(0, regionSize, func(list *[]entry) {
		for i := range *list {
			e := &(*list)[i]
			key := e.lineage()
			of := groups[key]
			if of == nil {
				of = &group{sheet: -1}
				groups[key] = of
			}
			of.count, of.edges, groupOfEach = of.count+1, of.edges|e.start|e.end, append(groupOfEach, of)
		}
	})
	g.eachList(0, regionSize, func(list *[]entry) {
		deleteEntries(list, func(e *entry) bool {
			of, sheets := groupOfEach[0], g.sheetsLike(e, owner)
			groupOfEach = groupOfEach[1:]
			switch {
			case of.count < fewestToMerge:
				return false
			case of.sheet < 0:
				of.sheet, *sheets = len(*sheets), append(*sheets, mergedFrom(e, shiftFor(of.edges)))
			default:
				(*sheets)[of.sheet].absorb(e)
			}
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
func mergeSheets(sheets []entry) []entry {
	if len(sheets) <= sheetsEachSite {
		return sheets
	}
	type group struct{ left, oldest int }
	groups, groupOfEach := map[lineage]*group{}, make([]*group, len(sheets))
	for i := range sheets {
		key := sheets[i].lineage()
		key.shift = sheets[i].mask.shift
		of := groups[key]
		if of == nil {
			of = &group{oldest: -1}
			groups[key] = of
		}
		of.left, groupOfEach[i] = of.left+1, of
	}
	kept := sheets[:0]
	for i, of := range groupOfEach {
		e := &sheets[i]
		switch of.left--; {
		case of.oldest >= 0 && of.left >= sheetsEachSite-1:
			kept[of.oldest].absorb(e)
		case of.oldest < 0 && of.left >= sheetsEachSite:
			of.oldest, kept = len(kept), append(kept, mergedFrom(e, e.mask.shift))
		default:
			kept = append(kept, *e)
		}
	}
	clear(sheets[len(kept):])
	return kept
}
