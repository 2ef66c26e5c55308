package wait

import (
	"fmt"
	"time"

	"github.com/farside/farside/internal/host/job"
)

// patience keeps the search for hopeless waits away from healthy jobs. No
// conclusion rests on it: time alone never ends a job.
const patience = 500 * time.Millisecond

const quitterFormat = "PE %d exited without finalizing"

// A stall is a wait that is all its PE has running, and what it last saw of the other PEs.
type stall struct {
	stalls uint64   // the sum of their PEInfo.Stall, which only grows
	polls  []uint32 // their PEInfo.Polls, or nil if some PE was running
}

func (w *Wait) checkHopeless() {
	if w.kind >= Lock {
		// Nobody knows whose store this wait needs, and the job is broken anyway.
		if quitter, found := w.pe.findQuitter(); found {
			w.Fail(quitterFormat, quitter)
		}
	}
	// Only a PE that runs can come to hold something back, so that is asked second.
	idle := w.kind == Final || w.kind < Cancellable && w.pe.Alone()
	w.setStalled(idle && !w.pe.isHolding())
	if w.stall == nil {
		return
	}
	w.pe.job.PEInfo(w.pe.rank).Polls.Add(1)
	if w.kind != Final && w.stall.jobIsStuck(w.pe.job) {
		if cause := w.pe.describeDeadlock(); cause != "" {
			w.Fail("no PE can end this wait: %s", cause)
		}
	}
}

// findQuitter looks for a PE that exited in the middle of the job.
func (pe *Waiter) findQuitter() (rank int, found bool) {
	if pe.job.AnyExited() {
		for rank := range pe.job.Size() {
			if pe.job.Exited(rank) && pe.job.State(rank) != job.Finalized {
				return rank, true
			}
		}
	}
	return 0, false
}

func (w *Wait) setStalled(stalled bool) {
	if stalled == (w.stall != nil) {
		return
	}
	info := w.pe.job.PEInfo(w.pe.rank)
	w.stall = nil
	info.OnMemory.Store(0)
	if stalled {
		w.stall = new(stall)
		if w.kind == Memory {
			info.OnMemory.Store(1)
		}
	}
	info.Stall.Add(1)
}

// jobIsStuck reports whether every PE has stayed in one stall since an earlier
// call, and has looked at what it waits for after all the others had stalled.
// Nothing is then left that could change what any of them sees.
func (s *stall) jobIsStuck(j *job.Job) bool {
	// Two more polls enclose one whole look.
	allLooked := s.polls != nil
	for rank, seen := range s.polls {
		allLooked = allLooked && (j.Exited(rank) || j.PEInfo(rank).Polls.Load()-seen >= 2)
	}
	var stalls uint64
	for rank := range j.Size() {
		stall := j.PEInfo(rank).Stall.Load()
		if stall%2 == 0 && !j.Exited(rank) {
			s.polls = nil
			return false
		}
		stalls += uint64(stall)
	}
	if s.polls != nil && stalls == s.stalls {
		return allLooked
	}
	s.stalls, s.polls = stalls, make([]uint32, j.Size())
	for rank := range s.polls {
		s.polls[rank] = j.PEInfo(rank).Polls.Load()
	}
	return false
}

// describeDeadlock says why a stuck job cannot go on. It says nothing of PEs
// that wait for values while none has finished, as the kernel or a device may be about to store one.
func (pe *Waiter) describeDeadlock() string {
	j := pe.job
	onMemory := false
	for rank := range j.Size() {
		if j.State(rank) >= job.Finalizing {
			return fmt.Sprintf("PE %d has finished, and every other PE is blocked or finished too", rank)
		}
		onMemory = onMemory || j.PEInfo(rank).OnMemory.Load() != 0
	}
	if onMemory {
		return ""
	}
	other := (pe.rank + 1) % j.Size()
	return fmt.Sprintf("every PE is blocked, PE %d in %s", other, j.PEInfo(other).Call())
}
