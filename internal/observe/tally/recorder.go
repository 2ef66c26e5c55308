package tally

import (
	"math/rand/v2"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/scribe"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/observe/ticks"
)

// longestSample is more than a page fault takes, and far less than a time slice.
const longestSample = 5 * time.Microsecond

// A Recorder is one PE's end of a profile. It is safe for concurrent use, and is an event.Tool that heeds only steps.
type Recorder struct {
	*scribe.Client
	job               *job.Job
	member            *member
	overhead, longest uint64
}

// Attach returns the recorder of a PE, or nil if its job is not profiled.
func Attach(j *job.Job, rank int) (*Recorder, error) {
	client, err := scribe.Attach(j, scribe.Profile, rank)
	if client == nil || err != nil {
		return nil, err
	}
	members, err := membersOf(j)
	if err != nil {
		return nil, err
	}
	offset, piece, err := j.Take(mem.SizeOf[member]())
	if err != nil {
		return nil, err
	}
	r := &Recorder{Client: client, job: j, member: mem.As[member](piece), overhead: ticks.Overhead(), longest: ticks.In(longestSample)}
	r.member.rank, r.member.began = rank, ticks.Now()
	members.Push(offset, piece)
	return r, nil
}

// Begin implements event.Tool.
func (*Recorder) Begin(event.Call) event.Ender { return nil }

// Touch implements event.Tool.
func (*Recorder) Touch(event.Access, []byte) {}

// Note implements event.Tool.
func (r *Recorder) Note(s event.Step) {
	if s.Kind == event.Finalized {
		r.member.ended.Store(ticks.Now())
	}
}

// An OpenBook is a book as its thread knows it.
type OpenBook struct {
	*Book
	accounts []Account
	job      *job.Job
	tallies  map[site.ID]*Tally
}

// NewBook returns nil if there is no memory for one.
func (r *Recorder) NewBook() *OpenBook {
	offset, piece, err := r.job.Take(bookSize(r.job))
	if err != nil {
		return nil
	}
	s := &OpenBook{mem.As[Book](piece), accountsOf(r.job, piece), r.job, map[site.ID]*Tally{}}
	s.Overhead, s.Longest = r.overhead, r.longest
	r.member.books.Push(offset, piece)
	return s
}

// TallyOf returns nil if there is no memory for one.
func (s *OpenBook) TallyOf(id site.ID) *Tally {
	if s.tallies[id] == nil {
		offset, piece, err := s.job.Take(mem.SizeOf[Tally]())
		if err != nil {
			return nil
		}
		s.tallies[id] = mem.As[Tally](piece)
		s.tallies[id].Site = id
		s.Tallies.Push(offset, piece)
	}
	return s.tallies[id]
}

// Count adds a call. C and Java have their like of this and of Sample, as they cannot afford a call into Go.
func (s *OpenBook) Count(t *Tally, c event.Category, target, bytes int) {
	t.Calls++
	t.Bytes += uint64(bytes)
	if uint(target) < uint(len(s.accounts)) {
		a := &s.accounts[target]
		a.Calls++
		if c == event.Get {
			a.BytesIn += uint64(bytes)
		} else {
			a.BytesOut += uint64(bytes)
		}
	}
}

// Sample lets a short call that took so many ticks stand for those that were not timed before it.
func (s *OpenBook) Sample(t *Tally, took uint64) {
	t.Estimated += int64((t.Calls - t.Accounted) * (min(took, s.Longest) - s.Overhead))
	t.Accounted = t.Calls
	if t.Calls >= TimedFirst {
		t.Due = t.Calls + rand.Uint64N(min(t.Calls/GapShare, LongestGap))
	}
}
