// Package recording follows the calls of a PE that is written in Go, for a trace, a profile or both. capi/src/observe does so for the other languages.
package recording

import (
	"sync/atomic"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/ledger"
	"github.com/farside/farside/internal/observe/tally"
	"github.com/farside/farside/internal/observe/trace"
)

// Recorders are one PE's ends of a trace and a profile. Either may be nil.
type Recorders struct {
	Trace   *trace.Recorder
	Profile *tally.Recorder
	Ledger  *ledger.Ledger
}

// Flush returns once the files hold what the PE has recorded.
func (r *Recorders) Flush() {
	if r.Trace != nil {
		r.Trace.Flush()
	}
	if r.Profile != nil {
		r.Profile.Flush()
	}
}

// Leave is the Flush of a process that exits.
func (r *Recorders) Leave() {
	if r.Trace != nil {
		r.Trace.Leave()
	}
	if r.Profile != nil {
		r.Profile.Leave()
	}
}

func (r *Recorders) miss() {
	if r.Trace != nil {
		r.Trace.Missed.Add(1)
	}
	if r.Profile != nil {
		r.Profile.Missed.Add(1)
	}
}

func (r *Recorders) isTracing() bool { return r.Trace != nil && !r.Trace.HasStopped() }

// A Tool records one PE's calls. A goroutine borrows a seat for each, from the list that its address picks.
type Tool struct {
	Recorders
	Job  *job.Job
	Rank int
	// AllDirect says that no put, get or atomic can block.
	AllDirect bool
	// Stopped, unless it is nil, is called in place of recording once nothing is left to record for.
	Stopped func()

	depths, shortDepths depths
	residents           atomic.Int32
	lists               [1 << listBits]atomic.Pointer[seat]
}

const listBits = 6

// mostResidents is how many goroutines keep their seats between calls, which spares each call an atomic operation.
const mostResidents = 64

const golden = 0x9e3779b97f4a7c15

func (t *Tool) listOf(goroutine uint64) *atomic.Pointer[seat] {
	return &t.lists[goroutine*golden>>(64-listBits)]
}

// Touch implements event.Tool.
func (*Tool) Touch(event.Access, []byte) {}

// Note implements event.Tool.
func (t *Tool) Note(s event.Step) {
	if s.Kind == event.Finalized {
		t.Flush()
	}
}

// Begin implements event.Tool. Calls that the goroutine makes meanwhile are part of this one.
func (t *Tool) Begin(c event.Call) event.Ender {
	if t.Profile == nil && !t.isTracing() {
		if t.Stopped != nil {
			t.Stopped()
		}
		return nil
	}
	if c.Category == event.Aside {
		return t.pause()
	}
	s := t.borrow(callers.Running())
	if s == nil {
		return nil
	}
	p := s.find(c, &t.depths)
	e := s.begin(p, c, t.AllDirect && c.Category <= event.Atomic && c.Bytes <= tally.ShortBytes)
	if c.Category == event.Setup && t.Job.State(t.Rank) == job.Finalized {
		t.Flush() // the PE may be starting again, and the files must no longer say that they are complete
	}
	return e
}

// Count implements event.Counter, in a PE that is only profiled.
func (t *Tool) Count(category event.Category, call string, target, bytes int) event.Ender {
	name := hashOf(category, call)
	goroutine, path := callers.Path(0, int(t.shortDepths.of(name).Load()))
	if s := t.listOf(goroutine).Load(); s != nil && s.isReadyFor.Load() == goroutine {
		if p := s.recentFor(path ^ name); p.key == path^name && p.tally.Calls < p.tally.Due {
			s.book.Count(p.tally, category, target, max(bytes, 0))
			return nil
		}
	}
	s, c := t.borrow(goroutine), event.Call{Category: category, Name: call, Target: target, Bytes: bytes}
	if s == nil {
		return nil
	}
	return s.begin(s.find(c, &t.shortDepths), c, true)
}

// borrow returns nil if the goroutine is in a call already, or if there is no memory for a seat.
func (t *Tool) borrow(goroutine uint64) *seat {
	if s := t.seatOf(goroutine); s != nil {
		if s.inCall {
			return nil
		}
		return s
	}
	list := t.listOf(goroutine)
	for s := list.Load(); s != nil; s = s.next {
		if s.goroutine.Load() == 0 && s.goroutine.CompareAndSwap(0, goroutine) {
			return s
		}
	}
	s := t.newSeat()
	if s == nil {
		t.miss()
		return nil
	}
	// The race detector would not see that a goroutine has ended before another gets its address.
	s.isResident = t.Trace == nil && !race.Enabled && t.residents.Add(1) <= mostResidents
	s.goroutine.Store(goroutine)
	for s.next = list.Load(); !list.CompareAndSwap(s.next, s); {
		s.next = list.Load()
	}
	return s
}

func (t *Tool) seatOf(goroutine uint64) *seat {
	s := t.listOf(goroutine).Load()
	for s != nil && s.goroutine.Load() != goroutine {
		s = s.next
	}
	return s
}

// pause interrupts the goroutine's call, if there is one.
func (t *Tool) pause() event.Ender {
	s := t.seatOf(callers.Running())
	if s == nil || !s.inCall {
		return nil
	}
	s.paused = append(s.paused, s.current)
	s.End(true)
	return pausedSeat{s}
}
