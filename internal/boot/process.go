// Package boot makes a process a PE of the job that it was started in: by
// Farside's launcher, by Slurm, Hydra or mpirun, or by nothing at all.
package boot

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/boot/pmi"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
	"github.com/farside/farside/internal/observe/check/record"
	"github.com/farside/farside/internal/observe/recording"
	"github.com/farside/farside/internal/transport/carrier/libfabric"
	"github.com/farside/farside/internal/transport/chaos"
	"github.com/farside/farside/internal/transport/network"
)

// Other launchers kill every PE once one has failed. This is the time that the others get to flush.
const linger = 600 * time.Millisecond

// A Binding is what differs between the languages that a PE is written in.
type Binding struct {
	Hooks wait.Hooks // all but Leave
	Exit  func(status int)
	// The rest may be nil.

	// Flush writes out what the program has buffered. It may be called while the program runs.
	Flush func()
	// Oversee makes the process exit when the job has ended, whatever the program is doing.
	// It runs on a goroutine of its own, maybe beside Exit. With it, both of them do the lingering.
	Oversee func(status int)
	// Prepare is called once the Process has its PE, and before Exit or Oversee can be.
	Prepare func(*Process)
	// Observe wraps the heap's backing.
	Observe func(heap.Backing) heap.Backing
	// DepartsAtExit says that the binding calls Depart itself. Otherwise Finalize does.
	DepartsAtExit bool
	// Command is the path of the farside command, for a binding whose program is
	// not in Go. Such a binding records its calls by itself, with the Recorders.
	Command string
}

// A Process is this process as a member of its job.
type Process struct {
	PE        *core.PE
	Network   *network.Network // nil on one host
	Recorders recording.Recorders
	Checks    *record.Member // nil if the job cannot be checked
	// ExplainsShortage says that Go's runtime may be left to run out of memory, as the job then ends with one line.
	ExplainsShortage bool

	binding    Binding
	supervised bool         // by Farside's launcher, which prints the job's last words
	onNodes    bool         // that launcher has a node on each of several hosts
	launcher   pmi.Launcher // or nil

	farewell, departure sync.Once
}

// A membership says which job a PE is in, and as which PE.
type membership struct {
	job       *job.Job
	rank      int
	hostOf    []int32     // nil on one host
	others    heap.Others // that share the heap's file
	endpoint  *endpoint
	elsewhere int // how many PEs run on other machines
}

// Join joins the job. A process calls it once.
func Join(call string, b Binding) (*Process, error) {
	defer sys.HoldClosedStreams()()
	p := &Process{binding: b}
	s, err := p.findMembership()
	if err == nil {
		err = p.takeMembership(call, s)
	}
	if err != nil {
		libfabric.RemoveLeftovers(os.Getpid())
		return nil, job.Faultf(s.rank, call, "%w", err)
	}
	return p, nil
}

func (p *Process) findMembership() (s membership, err error) {
	s.job, s.rank, err = job.Attach()
	if p.supervised = err == nil; p.supervised {
		if err := pmi.Disregard(); err != nil {
			return s, err
		}
		hostOf, areVirtual, err := s.job.Hosts()
		if err != nil {
			return s, err
		}
		if p.onNodes = hostOf != nil && !areVirtual; p.onNodes {
			return nodeMembership(s.job, s.rank, hostOf)
		}
		return virtualMembership(s.job, s.rank, hostOf)
	}
	s.rank = job.RankOfProcess()
	if !errors.Is(err, job.ErrNoLauncher) {
		return s, err
	}
	if p.launcher, err = pmi.Detect(); err != nil {
		return s, err
	}
	if p.launcher != nil {
		return foreignMembership(p.launcher, p.startScribes)
	}
	s.rank = 0
	if s.job, err = job.Create(1, sys.Cores()); err != nil {
		return s, err
	}
	return s, p.startScribes(s.job, 0)
}

func (p *Process) takeMembership(call string, s membership) (err error) {
	p.watchForShortage(s.job, s.rank)
	config := core.Config{
		Job: s.job, Rank: s.rank, HostOf: s.hostOf, RaceTokens: new(sync.Map), Hooks: p.binding.Hooks, SpareP: true,
		Backing: heap.InFile(s.job.Heap(), s.job.Size(), s.others),
	}
	config.Hooks.Leave = p.leave
	hangs := newHangWatcher(p, s)
	if hangs != nil {
		config.Hooks.Waiting = hangs.start
	}
	if p.binding.Observe != nil {
		config.Backing = p.binding.Observe(config.Backing)
	}
	config.AfterFinalize = p.afterFinalize
	takeShareOfCores(s.job.Cores()-s.elsewhere, s.job.Size()-s.elsewhere, p.binding.Hooks.InGo, s.hostOf != nil)
	p.PE = core.New(config)
	if p.binding.Prepare != nil {
		p.binding.Prepare(p)
	}
	s.job.PEInfo(s.rank).RunsHandlers.Store(p.binding.Oversee != nil)
	if p.onNodes {
		s.endpoint.awaitCards(call, p.PE)
	}
	if s.hostOf != nil {
		if p.Network, err = s.endpoint.connect(p.PE, network.Config{Supervised: p.supervised, OnNodes: p.onNodes, SpareP: true, Explain: hangs.explain}); err != nil {
			return err
		}
	}
	if seed := env.ChaosSeed(); seed.IsSet {
		chaos.Install(p.PE, seed.Value)
	}
	if err := cmp.Or(p.joinCheck(), p.joinScribes()); err != nil {
		return err
	}
	// Farside's launcher stops a PE that computes on, which does for a program that buffers nothing.
	if p.launcher != nil || p.binding.Oversee != nil {
		wait.Go(p.leaveAtEnding)
	}
	p.checkMPI()
	return nil
}

func (p *Process) leaveAtEnding() {
	ending := p.PE.Job().AwaitEnding()
	if p.binding.Oversee == nil {
		p.leave(ending)
		return
	}
	p.sayFarewell(ending)
	p.binding.Oversee(ending.Status)
}

func (p *Process) leave(e job.Ending) {
	p.sayFarewell(e)
	p.binding.Exit(e.Status)
}

func (p *Process) sayFarewell(e job.Ending) {
	p.farewell.Do(func() {
		if p.Network != nil && !p.supervised {
			p.Network.SpreadEnding(e)
		}
		if p.binding.Flush != nil {
			p.binding.Flush()
		}
		if !p.supervised && e.Rank == p.PE.Rank() && e.Message != "" {
			fmt.Fprintln(os.Stderr, e.Message)
		}
		p.Recorders.Flush()
		if p.binding.Oversee == nil && e.Status != 0 {
			time.Sleep(p.Linger())
		}
		p.depart()
	})
}

// AnnounceExit ends the job, for a caller that then exits by itself.
func (p *Process) AnnounceExit(status int, message string) {
	j := p.PE.Job()
	j.End(job.Ending{Rank: p.PE.Rank(), Status: status, Message: message, OnPurpose: message == ""})
	p.sayFarewell(j.AwaitEnding())
}

// Linger returns how long a PE waits before it exits with a failure.
func (p *Process) Linger() time.Duration {
	if p.launcher == nil {
		return 0
	}
	return linger
}

// MustFinalize reports whether the PE may not simply exit: another launcher would take that for a failure, and other hosts may need its memory.
func (p *Process) MustFinalize() bool { return p.launcher != nil || p.onNodes }

// depart takes leave of another launcher. The job's own links stay.
func (p *Process) depart() {
	p.departure.Do(func() {
		if p.Network != nil && p.binding.DepartsAtExit {
			p.Network.Halt() // exit runs UCX's destructors next
		}
		if p.Network != nil {
			libfabric.RemoveLeftovers(os.Getpid())
		}
		if p.launcher != nil {
			_ = p.launcher.Finalize() // the launcher says so itself if it minds
		}
	})
}
