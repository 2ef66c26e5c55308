package witness

import "github.com/farside/farside/internal/observe/check/record"

// Beyond these bounds, all patches are dropped.
const mostPatches, mostSheetBytes = 1 << 15, 64 << 20

const chains, openRegionBits = 1 << 14, 1 << 12

// A gathering sums up small calls in patches, by the rules of capi/src/check/gather.c. Those only add order.
type gathering struct {
	era                     uint32 // one ends with each call that meets another PE
	used                    []*patch
	completed               int  // so many of those have been followed by a fence or a quiet that has no record
	isUnfenced, isUnquieted bool // some record of the default context is
	streams, hasOpen        bool // some patch in use publishes, or is open
	openRegions             [openRegionBits / 64]uint64
	patches, sheetBytes     int
	chains                  [chains]*patch
}

// Counts say how many accesses have had records of their own.
type counts struct {
	era                  uint32
	inEra, ever, repeats uint8
	streak               uint8 // of eras in which the site came to stream
}

// isPast counts up to a limit, and reports whether that had been reached.
func isPast(count *uint8, limit uint8) bool {
	if *count == limit {
		return true
	}
	*count++
	return false
}

func (c *counts) isStream(era uint32) bool {
	if c.era != era {
		c.beginEra(era)
	}
	return isPast(&c.inEra, record.AccessesBeforeStream)
}

func (c *counts) beginEra(era uint32) {
	switch {
	case c.inEra < record.AccessesBeforeStream:
		c.streak = 0
	case c.streak == 2*record.Streak:
		c.streak = record.Streak + 1
	default:
		c.streak++
	}
	c.era, c.inEra = era, 0
	if c.streak > record.Streak+1 {
		c.inEra = record.AccessesBeforeStream - record.AccessesInStreak
	}
}

func publishes(r *record.Record) bool { return r.Kind == record.Put || r.Kind == record.Update }

func staysOpen(r *record.Record) bool {
	return r.Flags&record.Later != 0 || publishes(r) && r.Flags&record.Fetches == 0
}

// mustBeNew reports whether an access races with an earlier one of its site.
func mustBeNew(r *record.Record) bool {
	return r.Kind == record.Put || r.Kind == record.Write && r.Flags&record.Later != 0
}

// followOrder comes with each record.
func (g *gathering) followOrder(r *record.Record) {
	switch {
	case r.Context != 0 && r.Context != record.AllContexts:
	case r.Kind <= record.AtomicLoad && staysOpen(r) && r.Flags&record.Silent == 0:
		g.isUnfenced, g.isUnquieted = true, true
	case r.Kind == record.Quiet:
		g.isUnfenced, g.isUnquieted = false, false
	case r.Kind == record.Fence:
		g.isUnfenced = false
	}
}

// closePatches turns them into records. The segment must end before the next access is gathered.
func (l *log) closePatches() {
	for i, p := range l.used {
		if i < l.completed && p.first.Context == 0 && staysOpen(&p.first) {
			p.first.Flags |= record.Silent
		}
		l.close(p)
	}
	if l.hasOpen {
		clear(l.openRegions[:])
	}
	l.used, l.completed, l.streams, l.hasOpen = l.used[:0], 0, false, false
}

// endEra is closePatches before a record that orders accesses.
func (l *log) endEra() {
	l.closePatches()
	l.era++
}

func (l *log) startAnew() {
	l.closePatches()
	l.endSegment()
}

// noteSmall takes one end of the current call, and reports whether it was gathered. If not, it has had a segment of its own.
func (l *log) noteSmall(r *record.Record) bool {
	room := record.RegionSize - r.Address%record.RegionSize
	if r.Size > room && r.Kind <= record.Put && len(l.used) > 0 { // as a record of its own would close all patches
		head, tail := *r, *r
		head.Size, tail.Address, tail.Size = room, r.Address+room, r.Size-room
		l.noteSmall(&head)
		return l.noteSmall(&tail)
	}
	r.Site = uint32(l.site.name)
	key := keyOf(r)
	p := l.chains[key.chain()]
	for p != nil && p.key != key {
		p = p.next
	}
	if r.Size <= room && (p != nil && p.add(r) || l.gather(r, p)) {
		return true
	}
	l.closePatches()
	l.note(*r)
	l.endSegment()
	return false
}

// gather takes an access that its patch could not, or that has none. It returns false if that must have a record of its own.
func (l *log) gather(r *record.Record, p *patch) bool {
	c := &l.site.remote
	if r.Flags&record.Local != 0 {
		c = &l.site.local
	}
	needsOrder := staysOpen(r) || r.Flags&record.Fetches != 0
	if needsOrder && !c.isStream(l.era) || !needsOrder && !isPast(&c.ever, record.CallsBeforeGathering) {
		return false
	}
	if l.inSegment >= record.LongestSegment {
		l.startAnew()
	}
	if p == nil || l.sheetBytes > mostSheetBytes {
		p = l.newPatch(keyOf(r))
	}
	wasUsed := p.isUsed
	if !wasUsed {
		l.use(p, r)
	}
	p.allowsRepeats = !mustBeNew(r) || c.repeats == record.JudgedRepeats
	if len(p.sheet) == 0 && (needsOrder || p.jumps == record.JumpsBeforeSheet) {
		l.sheetBytes += p.spread()
	}
	if len(p.sheet) > 0 {
		if p.add(r) {
			return true
		}
		c.repeats, c.inEra = c.repeats+1, 0
		return false
	}
	if wasUsed {
		p.jumps++
		l.note(p.record(p.start, p.end))
	}
	p.start = uint32(r.Address % record.RegionSize)
	p.end = p.start + uint32(r.Size)
	return true
}

func (l *log) newPatch(key patchKey) *patch {
	if l.patches == mostPatches || l.sheetBytes > mostSheetBytes {
		l.startAnew()
		clear(l.chains[:])
		l.used, l.patches, l.sheetBytes = nil, 0, 0
	}
	chain := &l.chains[key.chain()]
	*chain = &patch{key: key, next: *chain, era: l.era - 1}
	l.patches++
	return *chain
}

// use readies a patch for its first access.
func (l *log) use(p *patch, r *record.Record) {
	owner := uint64(r.Target)
	if r.Flags&record.Local != 0 {
		owner = uint64(l.pe.Rank())
	}
	bit := (r.Address/record.RegionSize + owner*golden) % openRegionBits
	if p.era != l.era {
		// Gathered accesses lose their order. A new site surely comes after the open ones, and may race with them.
		if l.openRegions[bit/64]>>(bit%64)&1 != 0 && !staysOpen(r) {
			l.startAnew()
		}
		p.era, p.jumps = l.era, 0
	}
	p.first, p.isUsed, l.used = *r, true, append(l.used, p)
	if staysOpen(r) {
		l.hasOpen = true
		l.openRegions[bit/64] |= 1 << (bit % 64)
	}
	switch {
	case l.streams:
		l.announce(r)
	case publishes(r):
		l.streams = true
		for _, p := range l.used {
			l.announce(&p.first)
		}
	}
}

// announce tells the checker where a patch writes before it does, as another PE may see that before the patch is closed.
// That PE may then act on what this one has observed, so the checker needs to know where that is too.
func (l *log) announce(first *record.Record) {
	r := record.Record{Kind: record.Streams, Address: regionOf(first), Size: record.RegionSize, Context: first.Context, Target: first.Target}
	if first.Kind == record.Poll || first.Flags&record.Fetches != 0 {
		r.Flags = record.Fetches
	}
	switch {
	case !publishes(first) && r.Flags == 0:
		return
	case !publishes(first):
		r.Flags |= record.Silent
	case staysOpen(first):
		r.Flags |= record.Later
	}
	if first.Kind == record.Put && first.Size > 8 {
		r.Type = record.NoFlags
	}
	l.noteAside(r)
}

// noteOrder follows a fence or a quiet. In a stream it has no record, and counts as completing what has been gathered.
func (l *log) noteOrder(call string, kind record.Kind, context uint16) {
	hasMoreToDo := l.isUnfenced || kind == record.Quiet && l.isUnquieted
	switch {
	case context != 0:
		l.era++ // as no stream could run on past it
	case !hasMoreToDo && !l.hasOpen:
		return
	case l.findSite(call).remote.isStream(l.era) && !hasMoreToDo:
		l.completed = len(l.used)
		return
	}
	l.closePatches()
	l.note(record.Record{Kind: kind, Context: context})
	l.endSegment()
}
