package launch

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/farside/farside/internal/job"
	"github.com/farside/farside/internal/wait"
)

// answerTime is how long the PEs get to bring their boards up to date before a report.
const answerTime = 3 * wait.CheckEvery

// A watch is what a supervisor needs for hang reports.
type watch struct {
	timeout     time.Duration
	hasTimedOut bool
	// Each of these is nil unless it is pending.
	timeoutNear, timeoutDue, reportDue <-chan time.Time

	deaths       map[int]death // by rank
	pollVersions []uint64      // of each PE's job.PollSlot when it was asked
	announcing   sync.WaitGroup
}

func (s *supervisor) startTimeout() {
	if s.timeout > 0 {
		s.timeoutNear, s.timeoutDue = time.After(s.timeout-answerTime), time.After(s.timeout)
	}
}

// askPEs has those that loop on a test show themselves. Blocked calls do so unasked.
func (s *supervisor) askPEs() {
	s.pollVersions = make([]uint64, s.size)
	for rank := range s.size {
		if board := s.job.Board(rank); board != nil {
			s.pollVersions[rank] = board.Version(job.PollSlot)
		}
		s.job.Record(rank).Asked.Store(1)
	}
}

func (s *supervisor) askForReport() {
	if s.reportDue == nil {
		s.askPEs()
		s.reportDue = time.After(answerTime)
	}
}

func (s *supervisor) reportOnRequest() {
	s.reportDue = nil
	s.announceReport("farside: on SIGQUIT, the job goes on")
}

func (s *supervisor) timeOut() {
	if s.reap(); len(s.ranks) == 0 || s.hasEnded {
		return
	}
	s.announceReport(fmt.Sprintf("farside: the job has run past its timeout of %v", s.timeout))
	s.hasTimedOut = true
	s.endCleanup()
	s.verdict.decide(StatusTimeout)
	s.end(0)
}

// announceReport does not wait for the reader of the output, who may be what the job waits for.
func (s *supervisor) announceReport(heading string) {
	pes := make([]sighting, s.size)
	for pid, rank := range s.ranks {
		pes[rank].isStopped = isStopped(pid) || isStopped(s.job.Record(rank).Pid())
	}
	for rank := range pes {
		if d, isDead := s.deaths[rank]; isDead {
			pes[rank].death = &d
		}
		s.readBoard(rank, &pes[rank])
	}
	text := heading + "\n" + hangReport(pes)
	s.announcing.Go(func() { s.output.announce(text) })
}

func (s *supervisor) readBoard(rank int, pe *sighting) {
	pe.state = s.job.State(rank)
	board := s.job.Board(rank)
	for slot := 0; board != nil && slot < len(board); slot++ {
		switch a, ok := board.Read(slot); {
		case !ok:
		case slot != job.PollSlot:
			pe.blocked = append(pe.blocked, a)
		case s.pollVersions != nil && board.Version(slot) != s.pollVersions[rank]:
			pe.polling = &a
		default:
			pe.polled = &a
		}
	}
	if call := s.job.Record(rank).Call(); call != "" && pe.blocked == nil { // it has only just begun to sleep
		pe.blocked = []job.Activity{{Call: call}}
	}
}

// isStopped reports whether a signal or a debugger has stopped a process.
func isStopped(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // one that is gone is not stopped
	state := stat[bytes.LastIndexByte(stat, ')')+1:]
	return bytes.HasPrefix(state, []byte(" T")) || bytes.HasPrefix(state, []byte(" t"))
}
