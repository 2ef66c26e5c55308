package model

import (
	"math"

	"github.com/farside/farside/internal/observe/check/record"
)

// An entry is the part of an access that lies in one page, or of a sheet that lies in one region.
type entry struct {
	thread *thread
	time   uint64
	route  *route // of a write that may raise a flag, or of an access that is open
	// known is what its thread knew. Whoever observes a write learns that.
	known *clock
	// The witness is the first to have observed it, and knew from then on that it was over.
	witness     *thread
	witnessedAt uint64
	mask        *mask // or nil if it has all bytes from start to end

	site, size  uint32 // the size is that of the whole access, or of each in a sheet
	start, end  int32  // in the region
	phase       uint16 // its thread's
	kind        record.Kind
	typ, signal uint8
	flags       record.Flags
	// mayRaiseFlag says that it is a write which another thread could poll for.
	mayRaiseFlag bool
	// isSeen says that it is known to have arrived, by whoever knows that it was made.
	isSeen bool
	// isMerged says that it stands for accesses from its time on.
	isMerged bool
}

func (t *thread) entryOf(r *record.Record) entry {
	e := entry{
		thread: t, time: t.stamp, known: t.snapshot(), phase: t.phase, site: r.Site, size: uint32(min(r.Size, math.MaxUint32)),
		kind: r.Kind, typ: r.Type, signal: r.Signal, flags: r.Flags &^ (record.Ticketed | record.Gathered | record.Silent), isSeen: r.Flags&record.Silent != 0,
	}
	if r.Flags&record.Gathered != 0 && r.Ticket != 0 {
		e.size = r.Ticket
	}
	return e
}

// An entry overlaps the bytes that it both spans and has. The first test is inlined, and mostly enough.
func (e *entry) spans(start, end int32) bool { return e.start < end && start < e.end }
func (e *entry) has(start, end int32) bool   { return e.mask == nil || e.first(start, end) < end }

// first returns the first of some bytes that an entry has, or end. It spans them.
func (e *entry) first(start, end int32) int32 {
	start = max(start, e.start)
	if e.mask == nil {
		return start
	}
	if found := e.mask.first(start, min(end, e.end)); found < e.end {
		return found
	}
	return end
}

// overlap returns the first byte from start on that two entries both have, or regionSize.
func overlap(a, b *entry, start int32) int32 {
	start, end := max(start, a.start, b.start), min(a.end, b.end)
	switch {
	case start >= end:
	case a.mask != nil && b.mask != nil:
		start = a.mask.firstShared(b.mask, start, end)
	case a.mask != nil:
		start = a.mask.first(start, end)
	case b.mask != nil:
		start = b.mask.first(start, end)
	}
	if start >= end {
		return regionSize
	}
	return start
}

// takeShared takes the elements that another entry overlaps out of a sheet, and returns them. The first is at the given byte.
func (e *entry) takeShared(other *entry, at int32) (start, end int32, taken *mask) {
	from := e.mask
	first, last := from.bitAt(at)/64, from.bitAt(min(e.end, other.end)-1)/64
	taken = &mask{make([]uint64, last-first+1), from.base + first*64<<from.shift, from.shift}
	for start = max(e.start, taken.base); at < regionSize; at = overlap(e, other, at) {
		taken.add(at, at+1)
		from.remove(at, at+1)
		end = min(e.end, from.endOfElement(at))
	}
	return start, end, taken
}

func (e *entry) writes() bool {
	const readers = 1<<record.Load | 1<<record.Read | 1<<record.AtomicLoad | 1<<record.Observe | 1<<record.VolatileLoad | 1<<record.Poll
	return uint64(readers)>>e.kind&1 == 0
}

func (e *entry) isByProgram() bool { return e.kind <= record.AtomicStore }

// isOwn reports whether the program of the PE that has the memory made the access. No two of those race.
func (e *entry) isOwn(owner uint16) bool { return e.isByProgram() && e.thread.pe.rank == owner }

func (e *entry) isAtomic() bool {
	return e.kind == record.Update || e.kind == record.AtomicLoad || e.kind == record.AtomicStore
}

// isFlag reports whether another PE might poll for the access.
func (e *entry) isFlag() bool { return e.mayRaiseFlag && e.size <= 8 }

func (e *entry) isSignal() bool { return e.kind == record.Update && e.signal != 0 }

// latest returns the time by which its thread knew all that it carries. That is after its own if it was streamed or merged.
func (e *entry) latest() uint64 { return max(e.time, e.known.at(e.thread.ran)) }

// isPosted reports whether a fence orders the access.
func (e *entry) isPosted() bool {
	return e.kind == record.Put || e.kind == record.Update || e.kind == record.AtomicLoad
}

// isOpen reports whether the access may go on after its call has returned.
func (e *entry) isOpen() bool {
	return (e.flags&record.Later != 0 || e.kind == record.Put || e.kind == record.Update && e.flags&record.Fetches == 0) && !e.isSeen
}

// A moment is a point in the run of a thread.
type moment struct {
	thread *thread
	time   uint64
	known  *clock
}

func (t *thread) present() moment { return moment{t, t.time, &t.known} }
func (e *entry) moment() moment   { return moment{e.thread, e.time, e.known} }

func (at moment) hasSeen(other *thread) uint64 {
	if other == at.thread {
		return at.time
	}
	return at.known.at(other.ran)
}

// isOverFor reports whether the access happens before a thread's next step.
func (e *entry) isOverFor(t *thread) bool { return e.isOverAt(t.present()) }

func (e *entry) isOverAt(at moment) bool {
	if e.witness != nil && at.hasSeen(e.witness) >= e.witnessedAt {
		return true
	}
	if !e.isOpen() {
		return at.hasSeen(e.thread) >= e.time
	}
	r, known := e.route, at.known
	if known.at(r.quieted) >= e.time || known.at(r.completed) >= e.time {
		return true
	}
	isSource := e.kind == record.Read && e.flags&record.Local != 0 // which is free once its data has arrived
	if !isSource && e.kind != record.Put && e.kind != record.Update {
		return false
	}
	return known.at(r.delivered) >= e.time || known.at(r.arrived) >= e.time ||
		e.signal != 0 && (known.at(r.signalled[e.signal]) >= e.time || known.at(r.allSignalled) >= e.time)
}

// precedes is isOverFor, or that a fence keeps the next access behind this one.
func (e *entry) precedes(next *entry) bool {
	return e.isOverFor(next.thread) ||
		e.isPosted() && next.isPosted() && e.route.context == next.route.context && next.thread.known.at(e.route.fenced) >= e.time
}

// follows reports whether the access happens after one that is replayed later, as a gathered one may be.
func (e *entry) follows(late *entry) bool { return late.isOverAt(e.moment()) }

// mayRaceWith reports whether two accesses that overlap need an order.
func (e *entry) mayRaceWith(next *entry) bool {
	switch {
	case !e.writes() && !next.writes():
		return false
	case e.isByProgram() && next.isByProgram() && e.thread.pe == next.thread.pe: // which is for a thread sanitizer to judge
		return false
	case e.isAtomic() && next.isAtomic():
		return e.typ != 0 && next.typ != 0 && (e.typ != next.typ || e.size != next.size)
	}
	return true
}

// A manner is all that decides what races with an access, apart from its bytes and its time.
type manner struct {
	thread      *thread
	route       *route
	kind        record.Kind
	typ, signal uint8
	flags       record.Flags
}

func (e *entry) manner() manner { return manner{e.thread, e.route, e.kind, e.typ, e.signal, e.flags} }

// standsFor reports whether all that would race with an earlier access of the same bytes would race with this one too.
func (e *entry) standsFor(earlier *entry) bool { return e.manner() == earlier.manner() }

// cut takes some bytes out of entry i. What is left of it stays at i or goes to the end. It reports whether
// another entry has taken its place, which the caller has yet to look at.
func cut(list *[]entry, i int, start, end int32) (isReplaced bool) {
	e := &(*list)[i]
	switch {
	case start <= e.start && end >= e.end:
		last := len(*list) - 1
		*e = (*list)[last]
		(*list)[last], *list = entry{}, (*list)[:last]
		return true
	case e.mask != nil:
		e.mask.remove(max(start, e.start), min(end, e.end))
	case e.start < start && e.end > end:
		after := *e
		e.end, after.start = start, end
		*list = append(*list, after)
	case e.start < start:
		e.end = start
	default:
		e.start = end
	}
	return false
}

func cutAll(list *[]entry, start, end int32) {
	for i := 0; i < len(*list); i++ {
		if (*list)[i].spans(start, end) && cut(list, i, start, end) {
			i--
		}
	}
}
