package shmem

import (
	"fmt"
	"os"
	"sync"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/boot"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/cleanup"
	"github.com/farside/farside/internal/host/wait"
)

// The version of OpenSHMEM that this package implements.
//
// OpenSHMEM: shmem_info_get_version.
const (
	MajorVersion = 1
	MinorVersion = 6
)

// Name returns the name and version of this implementation.
//
// OpenSHMEM: shmem_info_get_name.
func Name() string { return "Farside " + env.Version() }

// A PE is one process's handle on its job.
type PE struct{ _ core.PE }

func (pe *PE) core() *core.PE { return mem.Cast[core.PE](pe) }

var thisProcess = sync.OnceValues(func() (*core.PE, error) {
	p, err := boot.Join("Init", boot.Binding{Exit: os.Exit, Hooks: wait.Hooks{InGo: true}})
	if err != nil {
		return nil, err
	}
	return p.PE, nil
})

// Main runs f between [Init] and [PE.Finalize]. If f returns an error or
// panics on any PE, the whole job ends with that message, and Main does not return.
// When f returns, Main finalizes as often as Init has been called.
func Main(f func(*PE) error) {
	pe, err := thisProcess()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	pe.Guard(func() error {
		if err := pe.Init("Init"); err != nil {
			return err
		}
		return f(mem.Cast[PE](pe))
	})
}

// Init joins the job that the launcher started, or else makes a job of one PE.
//
// Init is collective. Calls may nest, each with its own [PE.Finalize], and
// Init may be called again after the last of those.
//
// OpenSHMEM: shmem_init, shmem_init_thread with SHMEM_THREAD_MULTIPLE.
func Init() (*PE, error) {
	pe, err := thisProcess()
	if err != nil {
		return nil, err
	}
	if err := pe.Init("Init"); err != nil {
		return nil, err
	}
	return mem.Cast[PE](pe), nil
}

// Finalize is a barrier. The one that matches the first [Init] also frees every
// array, lock and team, and any further one does nothing. Like [Array.Free], it
// may be deferred.
//
// OpenSHMEM: shmem_finalize.
func (pe *PE) Finalize() {
	panicked := recover()
	defer cleanup.KeepPanicking(panicked)
	pe.core().FinalizeInGo("Finalize", panicked)
}

// Initialized reports whether the PE is between [Init] and its last [PE.Finalize].
//
// OpenSHMEM: shmem_query_initialized.
func (pe *PE) Initialized() bool { return pe.core().Initialized() }

// Exit ends the whole job with the given status. One PE is enough to call it.
// As with [os.Exit], deferred functions do not run.
//
// OpenSHMEM: shmem_global_exit.
func (pe *PE) Exit(status int) {
	defer pe.core().Observe(event.Setup, "Exit").End()
	pe.core().End(status, "")
}

// Rank returns this PE's number, from 0 to Size()-1.
//
// OpenSHMEM: shmem_my_pe.
func (pe *PE) Rank() int { return pe.core().Rank() }

// Size returns the number of PEs in the job. All of them are accessible.
//
// OpenSHMEM: shmem_n_pes.
func (pe *PE) Size() int { return pe.core().Size() }

// World returns the team of all PEs.
//
// OpenSHMEM: SHMEM_TEAM_WORLD.
func (pe *PE) World() *Team { return mem.Cast[Team](pe.core().World()) }

// Host returns the team of the PEs that share memory with this one.
//
// OpenSHMEM: SHMEM_TEAM_SHARED.
func (pe *PE) Host() *Team { return mem.Cast[Team](pe.core().Host()) }

// Barrier completes this PE's operations on the default context, and waits
// until all PEs have done so. It is collective.
//
// OpenSHMEM: shmem_barrier_all.
func (pe *PE) Barrier() {
	pe.core().World().Barrier("Barrier")
}

// Fence makes each target see this PE's earlier puts and atomics on the
// default context before its later ones. It completes nothing.
//
// OpenSHMEM: shmem_fence.
func (pe *PE) Fence() {
	inline(func() { pe.core().Fence("Fence", core.DefaultContext) })
}

// Quiet completes this PE's operations on the default context, the
// non-blocking ones included.
//
// OpenSHMEM: shmem_quiet.
func (pe *PE) Quiet() {
	inline(func() { pe.core().Quiet("Quiet", core.DefaultContext) })
}

// QuietOn is [PE.Quiet] for at least the operations on the given PEs.
//
// OpenSHMEM: shmem_pe_quiet.
func (pe *PE) QuietOn(ranks ...int) {
	for _, rank := range ranks {
		pe.core().CheckRank("QuietOn", rank, pe.Size(), "job")
	}
	pe.core().Transport().QuietOn("QuietOn", core.DefaultContext, borrow.Hide(ranks))
}
