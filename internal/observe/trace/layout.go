// Package trace records the calls of a job's PEs, and writes them as Chrome trace JSON.
//
// A thread records into a track, which is a ring in the job's shared memory. A [Drain] is the scribe that empties the tracks.
package trace

import (
	"bytes"
	"hash/fnv"
	"reflect"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/scribe"
)

// An Event is one call.
type Event struct {
	Start, End uint64 // in ticks
	Bytes      int64
	Name       Name
	Target     int32
}

// continued is the Target of an event that is the rest of a call, after a pause.
const continued = event.None - 1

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

// Names in the job's pool, apart from those of teams.
const (
	headerInPool = 0xf2 + iota
	labelInPool
)

// A header is what the PEs of a host share with whoever reads their tracks.
type header struct {
	tracks  atomic.Uint64 // the offset of the newest; PEs push, the reader reads
	stopped atomic.Bool   // the drain has reached its limit, and PEs need record no more
}

func headerOf(j *job.Job, k scribe.Kind) (*header, error) {
	return job.Shared[header](j, job.Name{headerInPool, uint64(k)})
}

func namedPiece(j *job.Job, name job.Name, size int) (job.Offset, []byte, error) {
	offset, err := j.Named(name, size)
	if err != nil {
		return 0, nil, err
	}
	piece, err := j.Bytes(offset, size)
	return offset, piece, err
}

// A Name stands for a call's label in the job's pool: its category in one
// byte, and then its name, ended by a zero. Zero is no name.
type Name uint32

const (
	labelSize = 128 // and its alignment
	// unfinished is set in the name of a call that never returned.
	unfinished Name = 1 << 31
)

// storeLabel may run on many PEs at once, which then store the same bytes.
func storeLabel(j *job.Job, c event.Category, name string) (Name, error) {
	label := append([]byte{byte(c)}, name...)
	hash := fnv.New64a()
	hash.Write(label)
	offset, piece, err := namedPiece(j, job.Name{labelInPool, hash.Sum64()}, labelSize)
	if err == nil {
		copy(piece[:labelSize-1], label)
	}
	return Name(offset / labelSize), err
}

func loadLabel(j *job.Job, n Name) (event.Category, string, error) {
	piece, err := j.Bytes(job.Offset(n)*labelSize, labelSize)
	if err != nil {
		return 0, "", err
	}
	name, _, _ := bytes.Cut(piece[1:], []byte{0})
	return min(event.Category(piece[0]), event.Setup), string(name), nil
}
