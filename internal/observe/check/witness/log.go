// Package witness records the calls of a PE that is written in Go, for the checker. Its goroutines count as one thread.
package witness

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/observe/check/record"
	"github.com/farside/farside/internal/observe/trace"
)

// A log writes one PE's records. Until one is written, its Site is a trace.Name.
type log struct {
	pe     *core.PE
	member *record.Member
	// segments counts those that have ended, each before it takes its ticket.
	segments atomic.Uint64

	sync.Mutex
	track     *trace.Track
	events    []trace.Event
	latest    record.Record // held back, in case it ends the segment
	inSegment int
	site      *site // of the current call
	defined   [record.Sites]uint32
	open      openBuffers
	// afterLeave has what the current collective of the world does to blocks. That counts once the PE has heard from the others.
	afterLeave []record.Record
	sites      sites
	gathering
}

// Install has the calls of a PE recorded. That has its other transports, and has not called Init.
func Install(pe *core.PE, m *record.Member) error {
	l := &log{pe: pe, member: m, sites: sites{byPath: map[callPath]*site{}, byName: map[trace.Name]*site{}}}
	if l.track, l.events = m.NewTrack(); l.track == nil {
		return errors.New("there is no memory for the records of --check")
	}
	l.only(record.Record{Kind: record.CallsOnly})
	pe.SetTools(append(pe.Tools(), l))
	pe.Wrap(&transport{pe.Transport(), l})
	return nil
}

// begin starts a call whose records make one segment, up to end.
func (l *log) begin(call string) {
	l.Lock()
	l.site = l.findSite(call)
	l.endEra()
}

func (l *log) end() {
	l.endSegment()
	l.Unlock()
}

// only makes a segment of a record that orders accesses, and needs no site.
func (l *log) only(r record.Record) {
	l.Lock()
	l.endEra()
	l.note(r)
	l.end()
}

// noteHere notes a record of the current call.
func (l *log) noteHere(r record.Record) {
	r.Site = uint32(l.site.name)
	l.note(r)
}

func (l *log) note(r record.Record) {
	l.writeLatest()
	if name := r.Site; name != 0 {
		r.Site = 1 + uint32(uint64(name)*golden>>40)%(record.Sites-1)
		if l.defined[r.Site] != name {
			l.defined[r.Site] = name
			l.write(record.Record{Kind: record.Define, Site: r.Site, Ticket: name})
		}
	}
	l.followOrder(&r)
	l.latest = r
	l.inSegment++
}

// noteAside gives a record a ticket of its own, within the segment.
func (l *log) noteAside(r record.Record) {
	l.writeLatest()
	r.Flags |= record.Ticketed
	l.write(r)
	l.inSegment = max(l.inSegment, 1) // the checker does not hold such records, so any number fit
}

// noteSheet notes the words that say which bytes an access has, and then that.
func (l *log) noteSheet(r record.Record, words []uint64, shift uint8) {
	l.note(record.Record{Kind: record.Sheet, Flags: record.Gathered, Address: r.Address, Size: uint64(len(words)), Signal: shift})
	l.writeLatest()
	for len(words) > 0 {
		words = words[copy(mem.Cast[[4]uint64](l.nextPlace())[:], words):]
		l.track.Head.Add(2)
	}
	l.note(r)
}

func (l *log) endSegment() {
	if l.inSegment == 0 {
		return
	}
	if l.latest.Kind == 0 || l.latest.Flags&record.Gathered != 0 { // whose Ticket is in use
		l.note(record.Record{Kind: record.Tick})
	}
	l.segments.Add(1)
	l.latest.Flags |= record.Ticketed
	l.writeLatest()
	l.inSegment = 0
}

func (l *log) writeLatest() {
	if l.latest.Kind != 0 {
		l.write(l.latest)
		l.latest.Kind = 0
	}
}

// write takes a ticket once there is room, so the checker never waits long for one.
func (l *log) write(r record.Record) {
	place := l.nextPlace()
	if r.Flags&record.Ticketed != 0 {
		r.Ticket = l.member.Tickets.Add(1)
	}
	*mem.Cast[record.Record](place) = r
	l.track.Head.Add(2)
}

func (l *log) nextPlace() *trace.Event {
	head := l.track.Head.Load()
	if head == l.track.Limit {
		l.member.MakeRoom(l.track)
	}
	return &l.events[head/2&l.track.Mask]
}
