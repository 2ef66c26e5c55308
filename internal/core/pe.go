// Package core is the untyped runtime under every binding: PEs, blocks of
// symmetric memory, teams, contexts and locks, in bytes, offsets and PE numbers.
//
// A function that can fail takes the name of the user's call. On misuse it
// panics with a job.Faultf, and it returns one when a resource is short.
package core

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/base/sys"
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
	activeSetName // with the set's members in the higher bytes
)

// A PE is one member of a job.
type PE struct {
	self     coll.Self
	size     int
	settings env.Settings

	// Bindings call outermost. The core's own steps go to transport, which lies beneath any observer.
	outermost, transport Transport
	// With nearDirect, bindings may load and store the memory of this host's PEs instead. With allDirect, those are all the PEs.
	nearDirect, allDirect bool
	network               Network      // nil on one host
	chaos                 Chaos        // or nil
	near                  coll.Members // the PEs of this host
	firstNear, nearInARow int
	afterFinalize         func()
	heldLocks             heldLocks
	standIns              standIns
	engine                Engine  // or nil
	witness               Witness // or nil

	world, host *Team
	lastContext atomic.Uint32

	lifecycle sync.Mutex // held by Init and Finalize
	inits     atomic.Int32

	// The holder of the world's gate owns these.
	blocks     []*Block
	spareBlock *Block
	allocated  int // how many blocks there have been

	cleanUps cleanUps

	teamsLock sync.Mutex
	teams     map[*Team]struct{}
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
}

// New returns a PE that has yet to call Init.
func New(c Config) *PE {
	size := c.Job.Size()
	pe := &PE{size: size, nearDirect: !c.Indirect, allDirect: !c.Indirect, afterFinalize: c.AfterFinalize, teams: map[*Team]struct{}{}}
	pe.outermost, pe.transport, pe.heldLocks.byRef = sharedMemory{pe}, sharedMemory{pe}, map[heap.Ref]QueueLock{}
	pe.self = coll.Self{
		Job: c.Job, Rank: c.Rank, RaceTokens: c.RaceTokens,
		Waiter: wait.NewWaiter(c.Job, c.Rank, c.Hooks),
	}
	pe.self.Settle, pe.standIns.set = pe.settle, map[*standIn]struct{}{}
	pe.findNeighbours(c.HostOf)
	pe.self.Heap = heap.New(c.Backing, pe.self.LocalRank(c.Rank), pe.near.Size)
	return pe
}

// Init starts the PE's part in the job, once all PEs have called it. Calls
// nest: each needs a Finalize, after the last of which Init may come again.
func (pe *PE) Init(call string) error {
	defer pe.Observe(event.Setup, call).End()
	pe.settle()
	pe.lifecycle.Lock()
	defer pe.lifecycle.Unlock()
	if pe.inits.Load() == 0 {
		if err := pe.start(call); err != nil {
			return pe.Faultf(call, "%w", err)
		}
	}
	pe.inits.Add(1)
	return nil
}

func (pe *PE) start(call string) (err error) {
	if pe.settings, err = env.Read(); err != nil {
		return err
	}
	if want := pe.settings.SymmetricSize; want > sys.Limit() {
		return fmt.Errorf("%w: SHMEM_SYMMETRIC_SIZE asks for %d bytes, and this host has %d; the setting is not needed",
			ErrNoMemory, want, sys.Limit())
	}
	if pe.world, err = pe.namedTeam(job.Name{worldName}, coll.Members{Stride: 1, Size: pe.size}); err != nil {
		return err
	}
	if pe.host, err = pe.namedTeam(job.Name{hostName}, pe.near); err != nil {
		return err
	}
	if !pe.self.Job.PEInfo(pe.Rank()).Claim() {
		return fmt.Errorf("another process has started as PE %d and not finalized", pe.Rank())
	}
	pe.publish(job.Running)
	pe.announce()
	pe.world.group.Barrier(call, coll.Init)
	return nil
}

func (pe *PE) announce() {
	if pe.Rank() == 0 && (pe.settings.Version || pe.settings.Info) {
		fmt.Fprintf(os.Stderr, "Farside %s (OpenSHMEM 1.6)\n", env.Version())
	}
	if pe.Rank() == 0 && pe.settings.Info {
		fmt.Fprint(os.Stderr, env.Describe())
	}
	if pe.settings.Debug {
		pe.debugf("is process %d", os.Getpid())
	}
}

func (pe *PE) debugf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "shmem: PE %d: %s\n", pe.Rank(), fmt.Sprintf(format, args...))
}

// Finalize is a barrier. The one that matches the first Init also frees all
// blocks and teams, and any further one does nothing.
func (pe *PE) Finalize(call string) {
	pe.observeFinalize(call, func() { pe.cleanUp(call, finalizer{pe}) })
}

func (pe *PE) observeFinalize(call string, finalize func()) {
	if pe.self.Observer != nil {
		defer pe.self.Observer.Flush()
	}
	defer pe.Observe(event.Setup, call).End()
	finalize()
}

type finalizer struct{ *PE }

func (finalizer) beginCleanUp(string) bool    { return false }
func (f finalizer) finishCleanUp(call string) { f.finalize(call) }

func (pe *PE) finalize(call string) {
	pe.lifecycle.Lock()
	defer pe.lifecycle.Unlock()
	switch pe.inits.Load() {
	case 0:
		return
	case 1:
		pe.stop(call)
	default:
		pe.world.barrier(call)
	}
	pe.inits.Add(-1)
}

func (pe *PE) stop(call string) {
	pe.abandonLocks(call)
	if pe.engine != nil {
		pe.engine.Closing(call)
	}
	pe.meetToFinalize(call)
	if pe.engine != nil {
		pe.engine.Close(call)
	}

	for len(pe.blocks) > 0 {
		pe.blocks[len(pe.blocks)-1].drop("finalizing")
	}
	pe.self.Heap.Trim()
	pe.teamsLock.Lock()
	defer pe.teamsLock.Unlock()
	for t := range pe.teams {
		t.close()
	}
	clear(pe.teams)
	pe.publish(job.Finalized)
	if pe.afterFinalize != nil {
		pe.afterFinalize()
	}
}

func (pe *PE) meetToFinalize(call string) {
	world, finalizing := pe.world.group, coll.Signature{What: coll.What(coll.Finalize)}
	hasStandIns := pe.standInsOf(nil) != nil // before the quiet, which then covers those that have finished
	pe.complete(call, AllContexts)
	pe.publish(job.Finalizing)
	world.Enter(call)
	defer world.Leave()
	if !world.Agree(finalizing, !hasStandIns) {
		pe.dismissStandIns(call, finalizing, nil)
	}
}

func (pe *PE) publish(state job.State) {
	pe.self.Job.PEInfo(pe.Rank()).SetState(state)
	if pe.network != nil {
		pe.network.Announce(state)
	}
}

// Initialized reports whether Init has been called more often than Finalize.
func (pe *PE) Initialized() bool {
	pe.settle()
	return pe.inits.Load() > 0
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

// AllDirect reports whether every operation is a load or a store, which only the processor can delay.
func (pe *PE) AllDirect() bool { return pe.allDirect }

// NearDirect reports whether bindings may load and store the memory of the PEs that are Near.
func (pe *PE) NearDirect() bool { return pe.nearDirect }

// SetObserver has o told of every call. One-sided ones go through t, which wraps Transport. It comes just before Init.
func (pe *PE) SetObserver(o event.Observer, t Transport) {
	pe.self.Observer, pe.outermost, pe.nearDirect, pe.allDirect = o, t, false, false
}

// SetMeter has m told what the PE's collectives move. No collective may be in progress.
func (pe *PE) SetMeter(m event.Meter) { pe.self.Meter = m }

// Observe starts a call that has no target and no size. See package event.
func (pe *PE) Observe(category event.Category, call string) event.Span {
	return pe.ObserveTransfer(category, call, event.None, event.None)
}

// ObserveTransfer starts a call that takes several operations of the transport, so that they count as one.
func (pe *PE) ObserveTransfer(category event.Category, call string, target, bytes int) event.Span {
	return event.Begin(pe.self.Observer, event.Call{Category: category, Name: call, Target: target, Bytes: bytes})
}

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
