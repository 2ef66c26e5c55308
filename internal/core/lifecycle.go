package core

import (
	"fmt"
	"os"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/cleanup"
	"github.com/farside/farside/internal/host/job"
)

// Init starts the PE's part in the job, once all PEs have called it. Calls
// nest: each needs a Finalize, after the last of which Init may come again.
func (pe *PE) Init(call string) error {
	defer pe.Observe(event.Setup, call).End()
	pe.self.Waiter.CleanUps.RunPostponed(cleanup.AllTeams)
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
	if pe.host, err = pe.namedTeam(job.Name{hostName}, pe.neighbours.Members); err != nil {
		return err
	}
	if !pe.self.Job.PEInfo(pe.Rank()).Claim() {
		return fmt.Errorf("another process has started as PE %d and not finalized", pe.Rank())
	}
	pe.publish(job.Running)
	pe.announce()
	return pe.findHome(func() { pe.world.group.Barrier(call, coll.Init) })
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
	defer pe.self.Tools.Note(event.Step{Kind: event.Finalized})
	defer pe.Observe(event.Setup, call).End()
	pe.self.RefuseCollective(call)
	pe.self.Waiter.CleanUps.RunPostponed(cleanup.AllTeams)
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
	pe.refuseOpenRequests(call, nil)
	pe.mu.Lock()
	parts := pe.parts
	pe.mu.Unlock()
	for _, p := range parts {
		p.Closing(call)
	}
	pe.complete(call, AllContexts)
	pe.publish(job.Finalizing)
	pe.world.group.Barrier(call, coll.Finalize)
	for _, p := range parts {
		p.Close(call)
	}

	pe.dropBlocks("finalizing")
	pe.self.Heap.Trim()
	pe.mu.Lock()
	defer pe.mu.Unlock()
	pe.parts = nil
	for t := range pe.teams {
		t.close()
	}
	clear(pe.teams)
	pe.publish(job.Finalized)
	if pe.afterFinalize != nil {
		pe.afterFinalize()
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
	pe.self.Waiter.CleanUps.RunPostponed(cleanup.NoTeam)
	return pe.inits.Load() > 0
}
