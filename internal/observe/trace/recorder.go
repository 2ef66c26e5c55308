package trace

import (
	"fmt"
	"math/bits"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
)

// The first few tracks of each PE share eventsOfJob, within these bounds. Further ones get the least.
const (
	eventsOfJob             = 1 << 19
	leastEvents, mostEvents = 1 << 10, 1 << 15
	largeTracks             = 4
	// Where the size of files is limited, they share one event for so many bytes, and so take at most a quarter.
	limitPerEvent = 1024
)

// drainCheck is how often a PE that waits for the drain looks whether it still lives.
const drainCheck = 100 * time.Millisecond

// lastFlushTime bounds the wait for a PE that is stopped, or has died while others live.
const lastFlushTime = 2 * time.Second

// A Recorder is one PE's end of a trace. It is safe for concurrent use.
type Recorder struct {
	job    *job.Job
	rank   int
	header *header
	tracks atomic.Uint32
	names  sync.Map // from category and call to Name
	ledger func() openLedger

	lastFlushes atomic.Uint32 // this PE's share of the header's, if it runs the drain
}

// Attach returns the recorder of a PE, or nil if its job is not traced.
func Attach(j *job.Job, rank int) (*Recorder, error) {
	b, err := headerOf(j)
	if err != nil || b.drainer.Load() == nobody {
		return nil, err
	}
	b.attached.Add(1)
	r := &Recorder{job: j, rank: rank, header: b}
	r.ledger = sync.OnceValue(r.newLedger)
	return r, j.Declare(job.TracedPEs)
}

// AttachChecks returns a recorder whose tracks go to the launcher's checker, or nil if there is none. What their events hold is up to that.
func AttachChecks(j *job.Job, rank int) (*Recorder, error) {
	b, err := headerAt(j, checksInPool)
	if err != nil || b.drainer.Load() == nobody {
		return nil, err
	}
	return &Recorder{job: j, rank: rank, header: b}, nil
}

// Ring wakes whoever reads the tracks.
func (r *Recorder) Ring() { sys.Ring(&r.header.doorbell) }

// Name returns what stands for a call in events, or zero if there is no memory for it.
func (r *Recorder) Name(c event.Category, call string) Name {
	key := struct {
		category event.Category
		call     string
	}{c, call}
	if name, ok := r.names.Load(key); ok {
		return name.(Name)
	}
	name, err := storeLabel(r.job, c, call)
	if err != nil {
		return 0
	}
	r.names.Store(key, name)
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

// Missed returns the count of calls that could not be recorded, which the trace reports.
func (r *Recorder) Missed() *atomic.Uint64 { return &r.header.missed }

// HasStopped reports whether the trace has reached its limit. What is recorded from then on is thrown away.
func (r *Recorder) HasStopped() bool { return r.header.stopped.Load() }

// MakeRoom hands the half of a track that is full to the drain, and waits until the other half is empty.
func (r *Recorder) MakeRoom(l *Track) {
	half := l.Mask + 1
	r.await(&l.Tail, l.Limit-half)
	l.Limit += half
}

// Flush returns once the file holds what this PE has recorded. Farside's launcher sees to that by itself.
func (r *Recorder) Flush() {
	if r.header.drainer.Load() == byLauncher {
		return
	}
	r.await(&r.header.answered, r.header.asked.Add(1))
	if _, hasEnded := r.job.Ending(); hasEnded || r.job.State(r.rank) == job.Finalized {
		r.header.lastFlushes.Add(1)
		if r.runsDrain() {
			r.awaitLastFlushes(r.lastFlushes.Add(1) * r.header.attached.Load())
		}
	}
}

func (r *Recorder) runsDrain() bool { return r.header.drainer.Load() == byPE+uint32(r.rank) }

// awaitLastFlushes keeps this PE, and so the drain, alive for the others of the host.
func (r *Recorder) awaitLastFlushes(goal uint32) {
	deadline := time.Now().Add(lastFlushTime)
	for r.header.lastFlushes.Load() < goal && r.job.IsPresent(job.TracedPEs) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

// drainIsGone never holds under Farside's launcher, which no PE outlives.
func (r *Recorder) drainIsGone() bool {
	return r.header.drainer.Load() != byLauncher && !r.runsDrain() && !r.job.IsPresent(job.TraceWriter)
}

// await wakes the drain, and waits until it has moved a counter up to goal, or has died.
func (r *Recorder) await(counter *atomic.Uint32, goal uint32) {
	atom.FullFence()
	sys.Ring(&r.header.doorbell)
	for seen := counter.Load(); int32(seen-goal) < 0 && !r.header.forsaken.Load(); seen = counter.Load() {
		sys.Sleep(counter, seen, drainCheck)
		if counter.Load() == seen && r.drainIsGone() && !r.header.forsaken.Swap(true) {
			fmt.Fprintf(os.Stderr, "shmem: PE %d: the trace is incomplete: the process that writes it is gone\n", r.rank)
		}
	}
}
