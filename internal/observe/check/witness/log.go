// Package witness records the calls of a PE that is written in Go, for the checker. Its goroutines count as one thread.
package witness

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/observe/check/record"
	"github.com/farside/farside/internal/observe/trace"
)

// A log writes one PE's records. Each call's make one segment, between begin and end.
type log struct {
	pe     *core.PE
	member *record.Member

	sync.Mutex
	track   *trace.Track
	events  []trace.Event
	segment []record.Record
	site    uint32 // of the current call
	sites   map[callPath]site
	defined [record.Sites]trace.Name
	open    openBuffers
	// afterLeave has what the current collective of the world does to blocks. That counts once the PE has heard from the others.
	afterLeave []record.Record
}

// A callPath is a call, and the stack that leads to it. Farside's own frames are fewer than it has room for.
type callPath struct {
	call  string
	stack [26]uintptr
}

// mostPaths bounds those that a log remembers, as recursion can make any number.
const mostPaths = 1 << 13

type site struct {
	number uint32
	name   trace.Name
}

// Install has the calls of a PE recorded. That has its other transports, and has not called Init.
func Install(pe *core.PE, m *record.Member) error {
	l := &log{pe: pe, member: m, sites: map[callPath]site{}}
	if l.track, l.events = m.NewTrack(); l.track == nil {
		return errors.New("there is no memory for the records of --check")
	}
	l.only(record.Record{Kind: record.CallsOnly})
	pe.SetTools(append(pe.Tools(), l))
	pe.Wrap(&transport{pe.Transport(), l})
	return nil
}

func (l *log) begin(call string) {
	here := callPath{call: call}
	depth := runtime.Callers(3, here.stack[:])
	l.Lock()
	s, known := l.sites[here]
	if !known {
		if len(l.sites) == mostPaths {
			clear(l.sites)
		}
		lines := callers.Stack(slices.Clone(here.stack[:depth])).Lines(2) // more might not fit in a name
		s = site{uint32(len(l.sites)) % record.Sites, l.member.Name(event.Setup, call+" "+strings.Join(lines, "\n"))}
		l.sites[here] = s
	}
	l.site = s.number
	if l.defined[s.number] != s.name {
		l.defined[s.number] = s.name
		l.write(record.Record{Kind: record.Define, Site: s.number, Ticket: uint32(s.name)})
	}
}

func (l *log) note(r record.Record) {
	r.Site = l.site
	l.segment = append(l.segment, r)
}

func (l *log) end() {
	for i, r := range l.segment {
		if i == len(l.segment)-1 {
			r.Flags |= record.Ticketed
		}
		l.write(r)
	}
	l.segment = l.segment[:0]
	l.Unlock()
}

// only makes a segment of a record that needs no site.
func (l *log) only(r record.Record) {
	l.Lock()
	l.note(r)
	l.end()
}

// write takes a ticket once there is room, so the checker never waits long for one.
func (l *log) write(r record.Record) {
	head := l.track.Head.Load()
	if head == l.track.Limit {
		l.member.MakeRoom(l.track)
	}
	if r.Flags&record.Ticketed != 0 {
		r.Ticket = l.member.Tickets.Add(1)
	}
	*mem.Cast[record.Record](&l.events[head/2&l.track.Mask]) = r
	l.track.Head.Store(head + 2)
}
