package recording

import (
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/observe/tally"
	"github.com/farside/farside/internal/observe/ticks"
	"github.com/farside/farside/internal/observe/trace"
)

// A seat is a track and a book, with the call that is in progress on them. Only the goroutine that has it uses all but its atomic words.
type seat struct {
	goroutine  atomic.Uint64 // zero while the seat is free
	isReadyFor atomic.Uint64 // that goroutine, if it is a resident and in no call
	next       *seat
	tool       *Tool
	isResident bool
	pen        *trace.Pen      // nil unless the job is traced
	book       *tally.OpenBook // nil unless it is profiled

	inCall  bool
	current call
	paused  []call
	places
}

type call struct {
	place
	isTraced, isTimed, isSample bool
	isCollective                bool
	movingBefore                time.Duration
}

func (t *Tool) newSeat() *seat {
	s := &seat{tool: t}
	if t.Trace != nil {
		if s.pen = t.Trace.NewPen(); s.pen == nil {
			return nil
		}
	}
	if t.Profile != nil {
		if s.book = t.Profile.NewBook(); s.book == nil {
			return nil
		}
	}
	return s
}

// begin starts a call. A short one cannot block, and takes less time than reading the clock.
func (s *seat) begin(p *place, c event.Call, isShort bool) event.Ender {
	if p.site == 0 {
		s.tool.miss()
		s.release()
		return nil
	}
	s.current = call{place: *p, isCollective: c.Category == event.Collective}
	if t := p.tally; t != nil {
		s.current.isSample = isShort && t.Calls >= t.Due
		s.current.isTimed = s.current.isSample || !isShort
		s.book.Count(t, c.Category, c.Target, max(c.Bytes, 0))
		if s.current.isTimed {
			t.Accounted++
		}
	}
	s.start(c.Target, c.Bytes)
	return s
}

func (s *seat) start(target, bytes int) {
	c := &s.current
	s.inCall = true
	atom.StoreRelease64(&s.isReadyFor, 0)
	c.isTraced = s.tool.isTracing()
	if c.isTraced {
		s.pen.Start(c.site, target, bytes)
	}
	if c.isTimed {
		if c.isCollective {
			c.movingBefore = s.tool.Ledger.Moving()
		}
		c.tally.Since = ticks.Now()
	}
}

// End implements event.Ender.
func (s *seat) End(returned bool) {
	c := &s.current
	if c.isTimed {
		t := c.tally
		took := uint64(max(int64(ticks.Now()-t.Since), 0))
		t.Since = 0
		t.Time += took
		if c.isSample {
			s.book.Sample(t, took)
		} else if c.isCollective {
			t.Moving += uint64(s.tool.Ledger.Moving() - c.movingBefore)
		}
	}
	if c.isTraced {
		s.pen.End(returned)
	}
	s.release()
}

func (s *seat) release() {
	s.inCall = false
	if s.isResident {
		atom.StoreRelease64(&s.isReadyFor, s.goroutine.Load())
	} else if len(s.paused) == 0 {
		atom.StoreRelease64(&s.goroutine, 0)
	}
}

type pausedSeat struct{ *seat }

// End ends the pause. In a trace, the rest of the call is another event.
func (s pausedSeat) End(bool) {
	last := len(s.paused) - 1
	s.current, s.paused = s.paused[last], s.paused[:last]
	s.start(trace.Continued, event.None)
}
