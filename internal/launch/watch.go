package launch

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/launch/hub"
)

// A watch is what a supervisor needs for hang reports and the bar. In a job that spans hosts, the hub makes them from the nodes' answers.
type watch struct {
	hangs        *hang.Watch
	hangCheckDue <-chan time.Time
	isOverdue    bool // the time is up
	hasTimedOut  bool // and that has ended the job
	// Each of these is nil unless it is pending.
	timeoutNear, timeoutDue, reportDue <-chan time.Time

	deaths       map[int]death  // by rank
	pollVersions map[int]uint64 // of each PE's job.PollRow when it was asked
	announcing   sync.WaitGroup

	paces    []pace       // as supervisor.own
	progress hub.Progress // at the last look
}

func (s *supervisor) startWatch() {
	isOwn := func(rank int) bool {
		_, found := slices.BinarySearch(s.own, rank)
		return found
	}
	s.hangs, s.hangCheckDue = hang.NewWatch(s.job, isOwn), time.Tick(hang.Interval)
	s.paces = make([]pace, len(s.own))
	if left := s.terms.TimeLeft; left > 0 && s.link != nil {
		s.hubIsSilent = time.After(left + silentHub)
	} else if left > 0 {
		s.timeoutNear, s.timeoutDue = time.After(left-hub.AnswerTime), time.After(left)
	}
}

// askPEs has those that loop on a test show themselves. Blocked calls do so unasked.
func (s *supervisor) askPEs() {
	s.pollVersions = map[int]uint64{}
	for _, rank := range s.own {
		s.pollVersions[rank] = s.pollVersion(rank)
		s.job.PEInfo(rank).Asked.Store(1)
	}
}

func (s *supervisor) askForReport() {
	if s.link != nil {
		s.tell(hub.Signal(unix.SIGQUIT))
	} else if s.reportDue == nil {
		s.askPEs()
		s.reportDue = time.After(hub.AnswerTime)
	}
}

func (s *supervisor) answer(q hub.Question) {
	if q.AtOnce {
		s.checkForHang() // the PEs may have gone on since the last look
		s.tell(hub.Answer{Number: q.Number, PEs: s.hangs.Sight()})
		return
	}
	s.askPEs()
	s.question, s.reportDue = q.Number, time.After(hub.AnswerTime)
}

func (s *supervisor) reportOnRequest() {
	s.reportDue = nil
	if s.link != nil {
		s.tell(hub.Answer{Number: s.question, PEs: s.sight()})
	} else {
		s.announceReport(hub.OnRequest)
	}
}

func (s *supervisor) timeOut() {
	s.isOverdue, s.isHurried = true, s.hasEnded
	s.reap()
	if len(s.ranks) == 0 || s.hasEnded {
		return
	}
	if s.link == nil {
		s.announceReport(hub.OnTimeout(s.terms.Timeout))
	}
	s.hasTimedOut = true
	s.endCleanup()
	s.verdict.decide(StatusTimeout)
	s.end(0)
}

// sight returns what this host's PEs are doing, by rank.
func (s *supervisor) sight() map[int]hang.Sighting {
	pids := map[int]int{}
	for pid, rank := range s.ranks {
		pids[rank] = pid
	}
	pes := map[int]hang.Sighting{}
	for _, rank := range s.own {
		pe := hang.Sight(s.job, rank)
		pe.IsPolling = s.pollVersions != nil && s.pollVersion(rank) != s.pollVersions[rank]
		if d, isDead := s.deaths[rank]; isDead {
			pe.Death = d.cause()
		}
		if pid, lives := pids[rank]; lives {
			pe.IsStopped = isStopped(pid) || isStopped(s.job.PEInfo(rank).Pid())
		}
		pes[rank] = pe
	}
	return pes
}

func (s *supervisor) announceReport(heading string) {
	pes := make([]hang.Sighting, s.job.Size())
	for rank, pe := range s.sight() {
		pes[rank] = pe
	}
	s.announce(heading + "\n" + hang.Report(pes))
}

func (s *supervisor) checkForHang() {
	if s.link == nil {
		if text := s.hangs.Check(); text != "" && !s.hasEnded {
			s.announce(text)
		}
	} else if isStuck := s.hangs.Look(); isStuck != s.isStuck {
		s.isStuck = isStuck
		s.tell(hub.Stuck(isStuck))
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
