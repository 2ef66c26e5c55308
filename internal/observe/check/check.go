// Package check finds a job's data races while it runs. The PEs only record, and the launcher runs a [Checker].
//
// Package record has what they tell it, package model judges that, and this package words the reports.
package check

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/check/model"
	"github.com/farside/farside/internal/observe/check/record"
	"github.com/farside/farside/internal/observe/trace"
)

// lookEvery is how soon a race is reported in a job that fills no track.
const lookEvery = 50 * time.Millisecond

// A Checker replays the segments of all threads by their tickets.
type Checker struct {
	job     *job.Job
	board   *record.Board
	reader  *trace.Reader
	model   *model.Model
	threads []*thread
	ticket  uint32 // the last that was replayed
	places
	reporter

	stopping atomic.Bool
	stopped  chan struct{}
}

type thread struct {
	*trace.Source
	segment []record.Record // so far, with the checker's own sites
	isWhole bool            // its last record has a ticket
	sheets  [][]uint64      // the words of its sheets and scatters
	unread  []uint64        // the rest of the last sheet
	sites   [record.Sites]uint32
	path    []uint64 // of the site that is being defined
	globals record.Record
	fiber   uint32 // that it runs, if any
}

// Start readies a job for checking, before its PEs attach. Unless that is wanted now, it costs nothing until a PE asks for it.
func Start(j *job.Job, wanted bool, announce func(text string)) (*Checker, error) {
	board, err := record.BoardOf(j)
	if err != nil {
		return nil, err
	}
	reader, err := trace.ReadChecks(j)
	if err != nil {
		return nil, err
	}
	board.Wanted.Store(wanted)
	c := &Checker{job: j, board: board, reader: reader, places: newPlaces(), reporter: newReporter(announce), stopped: make(chan struct{})}
	c.model = model.New(j.Size(), c.reportRace)
	go c.run()
	return c, nil
}

func (c *Checker) run() {
	defer close(c.stopped)
	for {
		armed := c.reader.Arm()
		if c.stopping.Load() {
			return
		}
		limit := time.Hour
		if c.board.Wanted.Load() {
			limit = lookEvery
		}
		if !c.replay() {
			c.reader.Sleep(armed, limit)
		}
	}
}

// Finish judges the rest, once the PEs are gone. It returns a summary, which is empty if nothing was found.
func (c *Checker) Finish() string {
	c.stopping.Store(true)
	c.reader.Ring()
	<-c.stopped
	for c.replay() || c.skipTickets() {
	}
	return c.summary()
}

// skipTickets passes over those that PEs took as they died.
func (c *Checker) skipTickets() bool {
	waiting := slices.DeleteFunc(slices.Clone(c.threads), func(t *thread) bool { return !t.isWhole })
	if len(waiting) == 0 {
		return false
	}
	c.ticket = slices.MinFunc(waiting, func(a, b *thread) int { return int(int32(a.ticket() - b.ticket())) }).ticket() - 1
	return true
}

func (t *thread) ticket() uint32 { return t.segment[len(t.segment)-1].Ticket }

// replay goes on for a while, or as far as it can, and reports whether it got anywhere.
func (c *Checker) replay() (moved bool) {
	sources, err := c.reader.Sources()
	if err != nil {
		c.failure = err
	}
	for _, source := range sources[len(c.threads):] {
		c.threads = append(c.threads, &thread{Source: source})
	}
	for turn, again := 0, true; again && turn < record.LongestSegment; turn++ {
		again = false
		for _, t := range c.threads {
			for c.read(t); t.isWhole && t.ticket() == c.ticket+1; c.read(t) {
				c.replayWhole(t)
				c.ticket, t.isWhole, again, moved = c.ticket+1, false, true, true
			}
		}
	}
	return moved
}

func (c *Checker) replayWhole(t *thread) {
	rank, number := uint16(t.Rank), cmp.Or(t.fiber, t.Number)
	if last := len(t.segment) - 1; t.segment[last].Kind == record.Streams {
		c.model.Announce(rank, number, &t.segment[last])
		t.segment = t.segment[:last]
		return
	}
	c.model.Replay(rank, number, t.segment, t.sheets...)
	c.noteSegment(int(t.Rank), t.segment)
	clear(t.sheets)
	t.segment, t.sheets = t.segment[:0], t.sheets[:0]
}

// read takes records from a track, up to the end of a segment.
func (c *Checker) read(t *thread) {
	for !t.isWhole {
		for len(t.unread) > 0 {
			filled := t.NextWords(t.unread)
			if filled == 0 {
				return
			}
			t.unread = t.unread[filled:]
		}
		event := t.Next()
		if event == nil {
			return
		}
		switch r := *mem.Cast[record.Record](event); {
		case r.Kind == record.Sheet || r.Kind == record.Scatter:
			t.unread = make([]uint64, r.Size)
			t.segment, t.sheets = append(t.segment, r), append(t.sheets, t.unread)
		case t.globals.Kind != 0:
			c.addGlobals(int(t.Rank), t.globals, r.Address)
			t.globals = record.Record{}
		case r.Kind == record.Globals:
			t.globals = r
		case r.Kind == record.Reach:
			r.Site = t.sites[r.Site%record.Sites]
			c.checkBounds(int(t.Rank), new(r), int64(r.Size), uint64(r.Ticket))
		case r.Kind == record.Fiber:
			t.fiber = uint32(r.Address)
		case r.Kind == record.Callers:
			t.path = append(t.path, r.Address, r.Size)
		case r.Kind == record.Define:
			s := site{rank: int(t.Rank), name: trace.Name(r.Ticket)}
			copy(s.path[:], t.path)
			t.sites[r.Site%record.Sites], t.path = c.number(s), t.path[:0]
		default:
			r.Site = t.sites[r.Site%record.Sites]
			if r.Kind == record.Alloc {
				t.segment = spareBlock(t.segment, r)
			}
			t.segment, t.isWhole = append(t.segment, r), r.Flags&record.Ticketed != 0
		}
	}
}
