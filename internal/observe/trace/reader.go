package trace

import (
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

// A Reader finds the tracks of a host's PEs, in the process that empties them.
type Reader struct {
	job     *job.Job
	header  *header
	sources []*Source
	newest  job.Offset
}

// A Source is a track as its reader knows it.
type Source struct {
	*Track
	events []Event
	// Next has taken the events before taken, and may take those before ready.
	taken, ready uint32
	// For a drain: the finished calls that it has yet to take, before and after the ring wraps, and the call in progress, if it has a name.
	fresh   [2][]Event
	current Event
}

// ReadChecks lets the PEs of a job, which have not attached yet, record for a checker in the launcher. See AttachChecks.
func ReadChecks(j *job.Job) (*Reader, error) {
	h, err := headerAt(j, checksInPool)
	if err == nil {
		h.drainer.Store(byLauncher)
	}
	return &Reader{job: j, header: h}, err
}

// Sources returns all tracks so far. Those that it has returned before keep their places.
func (r *Reader) Sources() ([]*Source, error) {
	newest := job.Offset(r.header.tracks.Load())
	defer func() { r.newest = newest }()
	for offset := newest; offset != r.newest; {
		piece, err := r.job.Bytes(offset, trackSize(0))
		if err != nil {
			r.header.forsaken.Store(true) // nobody must wait for a track that is never emptied
			return r.sources, err
		}
		l := mem.As[Track](piece)
		n := int(l.Mask) + 1
		piece, _ = r.job.Bytes(offset, trackSize(n)) // mapped by now
		r.sources, offset = append(r.sources, &Source{Track: l, events: eventsOf(piece, n)}), l.Next
	}
	return r.sources, nil
}

// Arm announces a sleep, as sys.Arm does. A PE rings when half of a track is full.
func (r *Reader) Arm() uint32 { return sys.Arm(&r.header.doorbell) }

// Sleep follows Arm.
func (r *Reader) Sleep(armed uint32, limit time.Duration) {
	sys.Sleep(&r.header.doorbell, armed, limit)
}

// Ring wakes the reader.
func (r *Reader) Ring() { sys.Ring(&r.header.doorbell) }

// Label returns the text of a name, or nothing.
func (r *Reader) Label(n Name) string {
	_, text, _ := loadLabel(r.job, n)
	return text
}

// Next returns the next finished event, or nil. It is valid until the next call.
func (s *Source) Next() *Event {
	if s.taken%(s.Mask+1) == 0 { // a PE waits for nothing less than half a track
		s.release()
	}
	if s.taken == s.ready {
		if s.ready = s.Head.Load() &^ 1; s.taken == s.ready {
			return nil
		}
	}
	s.taken += 2
	return &s.events[(s.taken/2-1)&s.Mask]
}

func (s *Source) release() {
	if s.Tail.Load() != s.taken {
		s.Tail.Store(s.taken)
		sys.Wake(&s.Tail)
	}
}
