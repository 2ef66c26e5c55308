package hang

import (
	"fmt"

	"github.com/farside/farside/internal/host/job"
)

// This file proves that a blocked call can never return. Time alone proves nothing.

// Quitter names a PE that exited in the middle of the job, or returns "". Nobody knows whose store or unlock a call needs, and the job is broken anyway.
func (r *Reporter) Quitter() string {
	for rank := 0; r.job.AnyExited() && rank < r.job.Size(); rank++ {
		if r.job.Exited(rank) && r.job.State(rank) != job.Finalized {
			return fmt.Sprintf("PE %d exited without finalizing", rank)
		}
	}
	return ""
}

// A Standing says whether a blocked call is all that its PE has running, with no operation left to deliver.
type Standing uint8

// The standings.
const (
	NotStalled      Standing = iota
	Stalled                  // in a collective or a lock
	StalledOnMemory          // in a wait for a value
	StalledFinally           // in Finalize, which leaves the report to a PE that has more to do
)

// A stall is what a stalled call last saw of the other PEs.
type stall struct {
	stalls uint64   // the sum of their PEInfo.Stall, which only grows
	polls  []uint32 // their PEInfo.Polls, or nil if some PE was running
}

// Deadlock follows each time that a call has found that it must go on waiting. It says why no PE can end that, or returns "".
func (r *Reporter) Deadlock(b *Blocked, s Standing) string {
	r.setStalled(b, s)
	if s == NotStalled {
		return ""
	}
	r.info.Polls.Add(1)
	if s == StalledFinally || !b.stall.jobIsStuck(r.job) {
		return ""
	}
	return r.describeDeadlock()
}

func (r *Reporter) setStalled(b *Blocked, s Standing) {
	if (s == NotStalled) == (b.stall == nil) {
		return
	}
	b.stall = nil
	r.info.OnMemory.Store(0)
	if s != NotStalled {
		b.stall = new(stall)
	}
	if s == StalledOnMemory {
		r.info.OnMemory.Store(1)
	}
	r.info.Stall.Add(1)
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
func (r *Reporter) describeDeadlock() string {
	j := r.job
	onMemory := false
	for rank := range j.Size() {
		if j.State(rank) >= job.Finalizing {
			return fmt.Sprintf("no PE can end this wait: PE %d has finished, and every other PE is blocked or finished too", rank)
		}
		onMemory = onMemory || j.PEInfo(rank).OnMemory.Load() != 0
	}
	if onMemory {
		return ""
	}
	other := (r.rank + 1) % j.Size()
	return fmt.Sprintf("no PE can end this wait: every PE is blocked, PE %d in %s", other, j.PEInfo(other).Call())
}
