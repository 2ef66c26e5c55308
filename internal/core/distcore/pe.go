// Package distcore is all that package dist knows of the core: a PE, collective calls, some symmetric memory, and package upc's arrays.
package distcore

import (
	"time"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/cleanup"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// A PE has the layout of a shmem.PE.
type PE struct{ _ core.PE }

func (pe *PE) core() *core.PE { return mem.Cast[core.PE](pe) }

// Rank returns the PE's number.
func (pe *PE) Rank() int { return pe.core().Rank() }

// Size returns the number of PEs.
func (pe *PE) Size() int { return pe.core().Size() }

// HostOf returns a name for each PE's host, or nil if there is one.
func (pe *PE) HostOf() []int32 { return pe.core().Self().HostOf }

// AllDirect reports whether dist may load the memory of every PE by itself.
func (pe *PE) AllDirect() bool { return pe.core().Can.AllDirect }

// IsPeersMemory reports whether b lies in another PE's symmetric memory.
func (pe *PE) IsPeersMemory(b []byte) bool { return pe.core().Heap().IsPeers(b) }

// Faultf describes something wrong with a call.
func (pe *PE) Faultf(call, format string, args ...any) error {
	return pe.core().Faultf(call, format, args...)
}

// CheckRank panics unless rank is a PE's.
func (pe *PE) CheckRank(call string, rank int) { pe.core().CheckRank(call, rank, pe.Size(), "job") }

// End ends the job for a fault.
func (pe *PE) End(fault error) { pe.core().End(1, pe.core().Waiter().Cite(fault)) }

// Fail is End for a fault whose real cause may be an error that some PE is returning.
func (pe *PE) Fail(fault error) { pe.core().Waiter().Fail(fault) }

// LeaveIfEnded does not return if the job has ended.
func (pe *PE) LeaveIfEnded() { pe.core().Waiter().LeaveIfEnded() }

// Run calls some of the program's code, and ends the job if that panics.
func (pe *PE) Run(f func()) {
	defer pe.core().EndOnPanic()
	f()
}

// KeepPanicking is as in package cleanup.
func KeepPanicking(cause any) { cleanup.KeepPanicking(cause) }

// CleanUp is as in core.Team, on the world.
func (pe *PE) CleanUp(call string, panicked any, f func()) {
	pe.core().World().CleanUp(call, panicked, f)
}

// RunPostponed comes first in a call that may send or wait. See package cleanup.
func (pe *PE) RunPostponed() { pe.core().Waiter().CleanUps.RunPostponed(cleanup.NoTeam) }

// AnyPostponed reports whether RunPostponed has work. Unlike that, it inlines.
func (pe *PE) AnyPostponed() bool { return pe.core().Waiter().CleanUps.AnyPostponed() }

// Await blocks until ready. Whatever brings that about must then ring this PE's doorbell.
func (pe *PE) Await(call string, ready func() bool, describe func() string) {
	if ready() {
		return
	}
	defer pe.core().Observe(event.Wait, call).End()
	c := wait.Call{Name: call, Kind: wait.Lock}
	_ = pe.core().Waiter().Until(&c, ready, func() (string, job.Meeting) { return describe(), job.Meeting{} }, nil) // it has no context to fail with
}

// Ring wakes this PE's waits, after an atomic update of what they look at.
func (pe *PE) Ring() { pe.core().Job().PEInfo(pe.Rank()).Ring() }

// Sending tells the tools of a frame that leaves. The caller defers End.
func (pe *PE) Sending(call string, to, bytes int) event.Span {
	span := pe.core().ObserveTransfer(event.Put, call, to, bytes)
	pe.note(event.Releases, to)
	return span
}

// note orders the messages to a PE, under a name that no lock has.
func (pe *PE) note(kind event.StepKind, rank int) {
	if tools := pe.core().Tools(); tools != nil {
		tools.Note(event.Step{Kind: kind, Name: ^uint64(rank)})
	}
}

// RunHandler is Run for a handler of messages, which may not wait for other PEs.
func (pe *PE) RunHandler(f func()) {
	pe.note(event.Acquires, pe.Rank())
	handler := &pe.core().Self().Handler
	handler.Store(callers.Running())
	defer handler.Store(0)
	pe.Run(f)
}

// InHandler reports whether the caller is in RunHandler.
func (pe *PE) InHandler() bool { return pe.core().Self().Handler.Load() == callers.Running() }

// RefuseInHandler panics if it is.
func (pe *PE) RefuseInHandler(call string) { pe.core().Self().RefuseInHandler(call) }

// RunTasks calls f, in which the calling goroutine may make no collective call.
func (pe *PE) RunTasks(f func()) {
	task := &pe.core().Self().Task
	task.Store(callers.Running())
	defer task.Store(0)
	f()
}

// ChaosForFrames returns nil unless the PE is under chaos. See core.Chaos.DrawForFrame.
func (pe *PE) ChaosForFrames() func() (delay time.Duration, random uint64) {
	if chaos := pe.core().Chaos(); chaos != nil {
		return chaos.DrawForFrame
	}
	return nil
}
