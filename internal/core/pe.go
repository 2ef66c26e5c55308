// Package core is the untyped runtime under every binding: PEs, blocks of
// symmetric memory, teams and contexts, in bytes, offsets and PE numbers.
//
// A function that can fail takes the name of the user's call. On misuse it
// panics with a job.Faultf, and it returns one when a resource is short.
package core

import (
	"sync"
	"sync/atomic"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// Names of the pieces of the job's pool where PEs meet unintroduced.
const (
	worldName = iota + 1
	hostName
	affinitiesName
	activeSetName // with the set's members in the higher bytes
	queueName     // with the team's id
)

// A PE is one member of a job.
type PE struct {
	// Can is what the outermost transport allows. It does not change after Init.
	Can Capabilities

	self       coll.Self
	size       int
	settings   env.Settings
	neighbours Neighbours

	// Bindings call outermost. The core's own steps go to transport, which lies beneath any tool's.
	outermost, transport Transport
	beneath              Capabilities  // of the transport that outermost wraps
	counter              event.Counter // or nil
	isBypassed           atomic.Bool
	network              Network // nil on one host
	chaos                Chaos   // or nil
	afterFinalize        func()

	world, host *Team
	lastContext atomic.Uint32

	lifecycle sync.Mutex // held by Init and Finalize
	inits     atomic.Int32

	// The holder of the world's gate owns these.
	blocks      []*Block
	spareBlock  *Block
	batch       *blockBatch
	leftOfBatch int
	layouts     []*layout // by the index of an arena

	causes causes

	background sync.WaitGroup // see Go
	requests   requests

	mu    sync.Mutex // guards these
	teams map[*Team]struct{}
	parts []Part
}

// A Config says where a PE runs.
type Config struct {
	Job        *job.Job
	Rank       int
	Backing    heap.Backing
	Hooks      wait.Hooks
	RaceTokens *sync.Map
	// HostOf gives each PE's host, and is nil if there is one. Connect must then follow New.
	HostOf []int32
	// AfterFinalize, if set, is called by each Finalize that is not nested.
	AfterFinalize func()
	// Indirect sends every operation through the transport.
	Indirect bool
	// SpareP lets the PE raise GOMAXPROCS, for the goroutines that advance requests.
	SpareP bool
}

// New returns a PE that has yet to call Init.
func New(c Config) *PE {
	size := c.Job.Size()
	pe := &PE{size: size, afterFinalize: c.AfterFinalize, teams: map[*Team]struct{}{}}
	pe.use(sharedMemory{pe, c.Indirect})
	pe.self = coll.Self{
		Job: c.Job, Rank: c.Rank, RaceTokens: c.RaceTokens,
		Waiter: wait.NewWaiter(c.Job, c.Rank, c.Hooks),
	}
	pe.requests.mayAddPs, pe.self.Waiter.WhileWaiting = c.SpareP, pe.urgeRequests
	pe.findNeighbours(c.HostOf)
	pe.self.Heap = heap.New(c.Backing, pe.self.LocalRank(c.Rank), pe.neighbours.Size)
	return pe
}

// Rank returns the PE's number.
func (pe *PE) Rank() int { return pe.self.Rank }

// Size returns the number of PEs in the job.
func (pe *PE) Size() int { return pe.size }

// World returns the team of all PEs.
func (pe *PE) World() *Team { return pe.world }

// Host returns the team of the PEs that share memory with this one.
func (pe *PE) Host() *Team { return pe.host }

// Job returns the state that the PEs of this host share.
func (pe *PE) Job() *job.Job { return pe.self.Job }

// Heap returns the symmetric memory of this host's PEs.
func (pe *PE) Heap() *heap.Heap { return pe.self.Heap }

// Self returns what the PE's collectives know of it.
func (pe *PE) Self() *coll.Self { return &pe.self }

// Waiter returns what paces the PE's blocked calls.
func (pe *PE) Waiter() *wait.Waiter { return pe.self.Waiter }

// End ends the whole job with a status and a message, which may be empty. It does not return.
func (pe *PE) End(status int, message string) { pe.self.Waiter.End(status, message) }

// Faultf describes something wrong with a call of this PE.
func (pe *PE) Faultf(call, format string, args ...any) error {
	return job.Faultf(pe.Rank(), call, format, args...)
}

// CheckRank panics unless rank is one of size PEs, which make up the named whole.
func (pe *PE) CheckRank(call string, rank, size int, whole string) {
	if uint(rank) >= uint(size) {
		panic(pe.Faultf(call, "PE %d is outside a %s of %d PEs", rank, whole, size))
	}
}
