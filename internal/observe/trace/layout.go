// Package trace records the calls of a job's PEs, and writes them as Chrome trace JSON.
//
// A thread records into a track, which is a ring in the job's shared memory. A
// [Drain] in another process empties the tracks, so a PE's death loses nothing.
// Only a Go program that finds no farside command runs the drain in a PE.
package trace

import (
	"bytes"
	"hash/fnv"
	"reflect"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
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

// A header is where the PEs of a host meet their drain. All zero is a job that is not traced.
type header struct {
	drainer  atomic.Uint32 // who runs the drain; set before any PE looks
	doorbell atomic.Uint32 // the drain sleeps on it
	// A PE adds one to asked, and sleeps until the drain has copied that to answered.
	asked, answered atomic.Uint32
	tracks          atomic.Uint64 // the offset of the newest; PEs push, the drain reads
	missed          atomic.Uint64 // calls that could not be recorded
	forsaken        atomic.Bool   // a PE has found the drain gone
	exiting         atomic.Uint32 // PEs that have called Leave; the drain reads it
	// A PE that runs the drain reads these two, to know when the others need it no more.
	attached    atomic.Uint32 // PEs
	lastFlushes atomic.Uint32 // flushes after which a PE may exit

	ledgers atomic.Uint64 // as tracks
	stopped atomic.Bool   // the drain has reached its limit, and PEs need record no more
}

const (
	nobody = iota
	byLauncher
	byWriter
	byPE // plus its rank
)

// Names in the job's pool, apart from those of teams.
const (
	headerInPool = 0xf0 + iota
	labelInPool
	checksInPool
)

func headerOf(j *job.Job) (*header, error) { return headerAt(j, headerInPool) }

func headerAt(j *job.Job, name uint64) (*header, error) {
	_, piece, err := namedPiece(j, job.Name{name}, mem.SizeOf[header]())
	if err != nil {
		return nil, err
	}
	return mem.As[header](piece), nil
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
