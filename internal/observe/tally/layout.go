// Package tally keeps the totals of a job's calls in its shared memory, and makes profiles of them.
//
// Each thread has a book, with a tally for each site and an account for each PE. Only that thread writes
// them, in whole words. A [Writer] reads them at any time, so one that is read early may lack the latest call.
package tally

import (
	"reflect"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/site"
)

// A call that moves at most ShortBytes, and does not block, takes less time than reading the clock. Only a sample of such calls is timed:
// all of a site's first TimedFirst, and then one after a random gap of up to a GapShare of the calls so far, or up to LongestGap.
const (
	ShortBytes = 2048
	TimedFirst = 32
	GapShare   = 8
	LongestGap = 4096
)

// A Tally has one thread's totals at one site. Times are in ticks. C and Java share its layout.
type Tally struct {
	_            job.Offset // the list's
	Calls, Bytes uint64
	Due          uint64 // a short call is timed once Calls has reached it
	Accounted    uint64 // the calls that Time or Estimated stands for
	Time         uint64
	Estimated    int64  // a coarse clock makes some samples negative
	Since        uint64 // the start of a call that is in progress, or zero
	Moving       uint64 // the part of a collective's Time in which it did not wait, in nanoseconds
	Walked       uint64 // in Java, the calls that are known to come from this site; elsewhere zero
	Site         site.ID
	_            [4]byte
}

// An Account has one thread's puts, gets and atomics on one PE.
type Account struct{ Calls, BytesOut, BytesIn uint64 }

// A Book heads the accounts of a thread.
type Book struct {
	_       job.Offset // the list's
	Tallies job.List
	// A sample counts for what it exceeds Overhead by. It counts for at most Longest, as the thread may have lost its core meanwhile.
	Overhead, Longest uint64
}

// SharedTypes returns the structures that C uses too.
func SharedTypes() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[job.List](), reflect.TypeFor[Tally](), reflect.TypeFor[Account](), reflect.TypeFor[Book]()}
}

func bookSize(j *job.Job) int { return mem.SizeOf[Book]() + j.Size()*mem.SizeOf[Account]() }

func accountsOf(j *job.Job, book []byte) []Account {
	return mem.View[Account](book[mem.SizeOf[Book]():], j.Size())
}

// A member is one PE. The host's list has them all.
type member struct {
	_     job.Offset // the list's
	books job.List
	rank  int
	began uint64
	ended atomic.Uint64 // when it last finalized
}

// membersInPool is apart from the names of teams.
const membersInPool = 0xf5

func membersOf(j *job.Job) (*job.List, error) {
	return job.Shared[job.List](j, job.Name{membersInPool})
}
