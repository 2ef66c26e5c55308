package launch

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/host/job"
)

// awaitEndedPEs gives the PEs of an ended job their time to leave, and kills those that have had it.
// PEs that run exit handlers keep to the job's limit by themselves, so the one here lies a little later.
func (s *supervisor) awaitEndedPEs() {
	limit := time.Duration(s.job.HandlerTime().Load())*time.Millisecond + 2*exitGrace
	handledAt := map[int]time.Duration{} // by rank; a wrapper gets its grace after its program
	var now, counted time.Duration
	for len(s.ranks) > 0 && !s.isAborted {
		took, wasHeldUp := s.awaitNextLook(func() bool { return len(s.ranks) > 0 })
		now += took
		if !wasHeldUp {
			counted += took
		}
		isLate := counted >= limit || (s.isHurried || s.isInterrupted()) && now >= exitGrace
		var overdue []int
		for pid, rank := range s.ranks {
			if s.runsHandlers(rank) {
				handledAt[rank] = now
				if isLate && s.job.CutShort().Swap(1) == 0 {
					s.verdict.note(fmt.Sprintf("farside: PE %d: exit handlers were cut short; output may be lost", rank))
				}
			}
			if isLate || now-handledAt[rank] >= exitGrace {
				overdue = append(overdue, pid)
			}
		}
		s.kill(overdue)
	}
}

func (s *supervisor) runsHandlers(rank int) bool {
	record := s.job.PEInfo(rank)
	return record.RunsHandlers.Load() && record.Pid() > 0 && unix.Kill(record.Pid(), 0) == nil && !isStopped(record.Pid())
}

// judgeAfterEnding blames a PE whose exit handlers failed. Other deaths may be effects of the ending,
// so they count only if a signal killed a PE of a job that would succeed.
func (s *supervisor) judgeAfterEnding(d death, ending job.Ending) {
	d.inHandlers = s.job.PEInfo(d.rank).InHandlers.Load() != 0
	isOrderly := d.status() == 0 || d.status() == ending.Status&0xff || s.hasReceived(d.interrupt())
	if !isOrderly && (d.inHandlers || d.how.Signaled() && s.verdict.status == 0) {
		s.verdict.blameAfterEnding(d)
	}
}
