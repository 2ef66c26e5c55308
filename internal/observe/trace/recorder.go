package trace

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/scribe"
	"github.com/farside/farside/internal/observe/site"
)

// The first few tracks of each PE share eventsOfJob, within these bounds. Further ones get the least.
const (
	eventsOfJob             = 1 << 19
	leastEvents, mostEvents = 1 << 10, 1 << 15
	largeTracks             = 4
	// Where the size of files is limited, they share one event for so many bytes, and so take at most a quarter.
	limitPerEvent = 1024
)

// A Recorder is one PE's end of a trace. It is safe for concurrent use.
type Recorder struct {
	*scribe.Client
	job    *job.Job
	rank   int
	header *header
	tracks atomic.Uint32
	names  sync.Map // from category and call to Name
}

// Attach returns the recorder of a PE, or nil if its job is not traced.
func Attach(j *job.Job, rank int) (*Recorder, error) { return attach(j, scribe.Trace, rank) }

// AttachChecks returns a recorder whose tracks go to the launcher's checker, or nil if there is none. What their events hold is up to that.
func AttachChecks(j *job.Job, rank int) (*Recorder, error) { return attach(j, scribe.Checks, rank) }

func attach(j *job.Job, k scribe.Kind, rank int) (*Recorder, error) {
	client, err := scribe.Attach(j, k, rank)
	if client == nil || err != nil {
		return nil, err
	}
	h, err := headerOf(j, k)
	return &Recorder{Client: client, job: j, rank: rank, header: h}, err
}

// Name returns what stands for a call that has no stack, or zero if there is no memory for it.
func (r *Recorder) Name(c event.Category, call string) Name {
	key := struct {
		category event.Category
		call     string
	}{c, call}
	if name, ok := r.names.Load(key); ok {
		return name.(Name)
	}
	name := site.Store(r.job, site.Site{Call: call, Category: c.String()})
	if name != 0 {
		r.names.Store(key, name)
	}
	return name
}

// NewTrack returns an empty track and the events that follow it, or nil if there is no memory for it.
func (r *Recorder) NewTrack() (*Track, []Event) {
	number, n := r.tracks.Add(1), leastEvents
	if number <= largeTracks {
		ofJob := min(eventsOfJob, 1<<bits.Len(uint(sys.FileLimit()/limitPerEvent))/2)
		n = min(max(ofJob>>bits.Len(uint(r.job.Size()-1)), leastEvents), mostEvents)
	}
	offset, piece, err := r.job.Take(trackSize(n))
	if err != nil {
		return nil, nil
	}
	l := mem.As[Track](piece)
	l.Mask, l.Limit, l.Rank, l.Number = uint32(n-1), uint32(n), uint32(r.rank), number
	for {
		l.Next = job.Offset(r.header.tracks.Load())
		if r.header.tracks.CompareAndSwap(uint64(l.Next), uint64(offset)) {
			return l, eventsOf(piece, n)
		}
	}
}

// HasStopped reports whether the trace has reached its limit. What is recorded from then on is thrown away.
func (r *Recorder) HasStopped() bool { return r.header.stopped.Load() }

// MakeRoom hands the half of a track that is full to the drain, and waits until the other half is empty.
func (r *Recorder) MakeRoom(l *Track) {
	half := l.Mask + 1
	r.Await(&l.Tail, l.Limit-half)
	l.Limit += half
}
