package launch

import (
	"fmt"
	"sync"
	"time"

	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// answerTime is how long the PEs get to bring their activity tables up to date before a report.
const answerTime = 3 * wait.CheckEvery

// A watch is what a supervisor needs for hang reports.
type watch struct {
	hangs        *hang.Watch
	hangCheckDue <-chan time.Time
	timeout      time.Duration
	hasTimedOut  bool
	// Each of these is nil unless it is pending.
	timeoutNear, timeoutDue, reportDue <-chan time.Time

	deaths       map[int]death // by rank
	pollVersions []uint64      // of each PE's job.PollRow when it was asked
	announcing   sync.WaitGroup
}

func (s *supervisor) startWatch() {
	s.hangs, s.hangCheckDue = hang.NewWatch(s.job, nil), time.Tick(hang.Interval)
	if s.timeout > 0 {
		s.timeoutNear, s.timeoutDue = time.After(s.timeout-answerTime), time.After(s.timeout)
	}
}

// askPEs has those that loop on a test show themselves. Blocked calls do so unasked.
func (s *supervisor) askPEs() {
	s.pollVersions = make([]uint64, s.size)
	for rank := range s.size {
		s.pollVersions[rank] = s.pollVersion(rank)
		s.job.PEInfo(rank).Asked.Store(1)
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
	s.reap()
	if len(s.ranks) == 0 || s.hasEnded {
		return
	}
	s.announceReport(fmt.Sprintf("farside: the job has run past its timeout of %v", s.timeout))
	s.hasTimedOut = true
	s.endCleanup()
	s.verdict.decide(StatusTimeout)
	s.end(0)
}

func (s *supervisor) announceReport(heading string) {
	pes := make([]hang.Sighting, s.size)
	for rank := range pes {
		pes[rank] = hang.Sight(s.job, rank)
		pes[rank].IsPolling = s.pollVersions != nil && s.pollVersion(rank) != s.pollVersions[rank]
		if d, isDead := s.deaths[rank]; isDead {
			pes[rank].Death = d.cause()
		}
	}
	for pid, rank := range s.ranks {
		pes[rank].IsStopped = isStopped(pid) || isStopped(s.job.PEInfo(rank).Pid())
	}
	s.announce(heading + "\n" + hang.Report(pes))
}

func (s *supervisor) checkForHang() {
	if text := s.hangs.Check(); text != "" && !s.hasEnded {
		s.announce(text)
	}
}

// announce does not wait for the reader of the output, who may be what the job waits for.
func (s *supervisor) announce(text string) { s.announcing.Go(func() { s.output.announce(text) }) }

func (s *supervisor) pollVersion(rank int) uint64 {
	if activityTable := s.job.ActivityTable(rank); activityTable != nil {
		return activityTable.Version(job.PollRow)
	}
	return 0
}

// isStopped reports whether a signal or a debugger has stopped a process.
func isStopped(pid int) bool {
	return readStat(fmt.Sprintf("/proc/%d/stat", pid)).isStopped // one that is gone is not
}
