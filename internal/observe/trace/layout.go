// Package trace records the calls of a job's PEs, and writes them as Chrome trace JSON.
//
// A thread records into a track, which is a ring in the job's shared memory. A [Drain] is the scribe that empties the tracks.
package trace

import (
	"reflect"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/scribe"
	"github.com/farside/farside/internal/observe/site"
)

// An Event is one call.
type Event struct {
	Start, End uint64 // in ticks
	Bytes      int64
	Name       Name
	Target     int32
}

// Continued is the Target of an event that is the rest of a call, after a pause.
const Continued = event.None - 1

// A Track heads a ring of events that one thread at a time fills. Its counters
// go up by two for each event, and wrap around.
type Track struct {
	// Head is odd while the event at the head is in progress. The PE writes it
	// after the event, and the drain reads it before.
	Head atomic.Uint32
	// Limit is the Head at which the PE must call MakeRoom.
	Limit uint32
	// The rest of this line is constant once the track is listed.
	Mask         uint32 // the number of events, less one
	Rank, Number uint32
	_            [4]byte
	Next         job.Offset
	_            [96]byte
	// Tail is how far the drain has copied. The PE sleeps on it.
	Tail atomic.Uint32
	_    [124]byte
}

// SharedTypes returns the structures that C uses too.
func SharedTypes() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[Event](), reflect.TypeFor[Track]()}
}

func trackSize(events int) int { return mem.SizeOf[Track]() + events*mem.SizeOf[Event]() }

func eventsOf(track []byte, n int) []Event { return mem.View[Event](track[mem.SizeOf[Track]():], n) }

// headerInPool is apart from the names of teams.
const headerInPool = 0xf2

// A header is what the PEs of a host share with whoever reads their tracks.
type header struct {
	tracks  atomic.Uint64 // the offset of the newest; PEs push, the reader reads
	stopped atomic.Bool   // the drain has reached its limit, and PEs need record no more
}

func headerOf(j *job.Job, k scribe.Kind) (*header, error) {
	return job.Shared[header](j, job.Name{headerInPool, uint64(k)})
}

// A Name stands for a call and its site.
type Name = site.ID

// unfinished is set in the name of a call that never returned.
const unfinished Name = 1 << 31
