package trace

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/scribe"
	"github.com/farside/farside/internal/observe/site"
)

// A Reader finds the tracks of a host's PEs, in the process that empties them. A PE rings when half of a track is full.
type Reader struct {
	*scribe.Desk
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
	r := new(Reader)
	err := r.open(j, scribe.Checks)
	if err == nil {
		r.Open(scribe.InLauncher)
	}
	return r, err
}

func (r *Reader) open(j *job.Job, k scribe.Kind) (err error) {
	r.job = j
	if r.Desk, err = scribe.DeskOf(j, k); err == nil {
		r.header, err = headerOf(j, k)
	}
	return err
}

// Sources returns all tracks so far. Those that it has returned before keep their places.
func (r *Reader) Sources() ([]*Source, error) {
	newest := job.Offset(r.header.tracks.Load())
	defer func() { r.newest = newest }()
	for offset := newest; offset != r.newest; {
		piece, err := r.job.Bytes(offset, trackSize(0))
		if err != nil {
			r.Forsake() // nobody must wait for a track that is never emptied
			return r.sources, err
		}
		l := mem.As[Track](piece)
		n := int(l.Mask) + 1
		piece, _ = r.job.Bytes(offset, trackSize(n)) // mapped by now
		r.sources, offset = append(r.sources, &Source{Track: l, events: eventsOf(piece, n)}), l.Next
	}
	return r.sources, nil
}

// Label returns the text of a name, or nothing.
func (r *Reader) Label(n Name) string {
	s, _ := site.Load(r.job, n)
	return s.Call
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

// NextWords fills words from the next finished events, as far as they go, and returns how many it has filled. It drops the rest of the last event.
func (s *Source) NextWords(words []uint64) int {
	const each = 4
	if s.Next() == nil {
		return 0
	}
	half := s.Mask + 1
	more := min(s.ready-s.taken, -s.taken%half, uint32(len(words)-1)/each*2) / 2 // it stops where Next would release
	run := s.events[(s.taken/2-1)&s.Mask:][:1+more]
	s.taken += 2 * more
	return copy(words, mem.View[uint64](mem.Bytes(run), each*len(run)))
}

func (s *Source) release() {
	if s.Tail.Load() != s.taken {
		s.Tail.Store(s.taken)
		sys.Wake(&s.Tail)
	}
}
