// Package ledger sums up what the collectives of each PE give to the others, as an event for each pair would multiply a trace by the size of the team.
package ledger

import (
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
)

// A Ledger has the totals of one PE's collectives, in the job's pool. The PE adds, and the scribes read.
// It is an event.Tool that heeds only steps.
type Ledger struct {
	*head
	Accounts []Account // by rank
}

type head struct {
	_     job.Offset // the list's
	Rank  int
	Moved atomic.Int64 // see Moving
}

// An Account is what a PE has given to one other.
type Account struct{ Bytes, Calls atomic.Uint64 }

// listInPool is apart from the names of teams.
const listInPool = 0xf1

func sizeIn(j *job.Job) int { return mem.SizeOf[head]() + j.Size()*mem.SizeOf[Account]() }

func view(j *job.Job, piece []byte) Ledger {
	return Ledger{mem.As[head](piece), mem.View[Account](piece[mem.SizeOf[head]():], j.Size())}
}

// New makes the ledger of a PE.
func New(j *job.Job, rank int) (*Ledger, error) {
	list, err := job.Shared[job.List](j, job.Name{listInPool})
	if err != nil {
		return nil, err
	}
	offset, piece, err := j.Take(sizeIn(j))
	if err != nil {
		return nil, err
	}
	l := view(j, piece)
	l.Rank = rank
	list.Push(offset, piece)
	return &l, nil
}

// A Shelf finds the ledgers of a host.
type Shelf struct {
	job  *job.Job
	list *job.List
}

// ShelfOf comes before the PEs start, as it takes a lock that a dying PE may keep.
func ShelfOf(j *job.Job) (Shelf, error) {
	list, err := job.Shared[job.List](j, job.Name{listInPool})
	return Shelf{j, list}, err
}

// All returns the ledgers so far.
func (s Shelf) All() (all []Ledger, err error) {
	for piece, err := range s.job.Pieces(s.list, sizeIn(s.job)) {
		if err != nil {
			return all, err
		}
		all = append(all, view(s.job, piece))
	}
	return all, nil
}

// Moving returns how long the collectives took, besides waiting for the members to arrive.
func (l *Ledger) Moving() time.Duration { return time.Duration(l.Moved.Load()) }

// Begin implements event.Tool.
func (*Ledger) Begin(event.Call) event.Ender { return nil }

// Touch implements event.Tool.
func (*Ledger) Touch(event.Access, []byte) {}

// Note implements event.Tool.
func (l *Ledger) Note(s event.Step) {
	switch s.Kind {
	case event.Gives:
		l.Accounts[s.Name].Bytes.Add(uint64(s.Size))
		l.Accounts[s.Name].Calls.Add(1)
	case event.Moved:
		l.Moved.Add(int64(s.Size))
	}
}
