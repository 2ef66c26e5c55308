package launch

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// A handlerWait is the launcher's wait for PEs that run exit handlers. They
// keep to the job's limit by themselves, so this one lies a little later.
type handlerWait struct {
	handlersDue time.Time
	wasHandling map[int]bool // by rank, at the last look
}

// awaitsHandlers is called when the deadline has passed. If some PE deserves
// more time, it kills the others, sets a new deadline and reports true.
func (s *supervisor) awaitsHandlers() bool {
	if !s.hasEnded || s.isAborted {
		return false
	}
	isLate := !time.Now().Before(s.handlersDue) || s.isInterrupted()
	handling := map[int]bool{}
	var others []int
	for pid, rank := range s.ranks {
		switch {
		case s.runsHandlers(rank):
			if isLate && s.job.CutShort().Swap(1) == 0 {
				s.verdict.messages = append(s.verdict.messages, fmt.Sprintf("farside: PE %d: exit handlers were cut short; output may be lost", rank))
			}
			handling[rank] = true
		case !s.wasHandling[rank]: // a wrapper gets its grace after its program
			others = append(others, pid)
		}
	}
	if isLate || len(others) == len(s.ranks) {
		return false
	}
	for _, pid := range others {
		_ = unix.Kill(pid, unix.SIGKILL) // it may have just exited
	}
	s.wasHandling, s.deadline = handling, time.After(exitGrace)
	return true
}

func (s *supervisor) runsHandlers(rank int) bool {
	record := s.job.PEInfo(rank)
	return record.RunsHandlers.Load() && record.Pid() > 0 && unix.Kill(record.Pid(), 0) == nil && !isStopped(record.Pid())
}
