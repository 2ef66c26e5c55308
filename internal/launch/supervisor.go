package launch

import (
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/launch/hub"
	"github.com/farside/farside/internal/observe/check"
	"github.com/farside/farside/internal/observe/tally"
	"github.com/farside/farside/internal/observe/trace"
	"github.com/farside/farside/internal/transport/carrier/libfabric"
)

const (
	// exitGrace is how long the PEs of an ended job have to leave by themselves, unless they run exit handlers.
	exitGrace = time.Second

	// How often the keeper looks at the processes that it still waits for, once the job is over.
	lookInterval = 100 * time.Millisecond
)

// A supervisor runs one job in the keeper. All its methods run on one
// goroutine, so a pid in ranks is never one that has been reaped.
type supervisor struct {
	*keeper
	own     []int // the ranks on this host
	job     *job.Job
	output  *output
	spawner *spawner
	verdict verdict
	trace   *trace.Drain   // or nil
	profile *tally.Writer  // or nil
	checker *check.Checker // nil if the job spans hosts
	interruption
	watch
	uplink

	ranks       map[int]int // of the live PEs, by pid
	hasChildren bool
	hasEnded    bool   // the job's ending has been seen
	isAborted   bool   // nothing more is worth waiting for
	isHurried   bool   // the timeout came after the ending
	hasKilled   bool   // some PE did not leave by itself
	restarts    bool   // another run follows
	refusal     string // see output.settleRefusals
	memoryKills int    // sys.MemoryKills when the run began
	watchers    sync.WaitGroup
	children    chan os.Signal
	endings     chan job.Ending
}

// run sees the job to its end, and tells the user how it went.
func (s *supervisor) run() hub.Outcome {
	s.watchers.Go(func() { s.endings <- s.job.AwaitEnding() })
	if s.link != nil {
		defer s.carryCards()()
	}
	s.startWatch()
	s.memoryKills = sys.MemoryKills()
	s.startPEs()
	for len(s.ranks) > 0 && !s.hasEnded && s.step(nil) {
	}
	s.awaitEndedPEs()
	lastWord := s.endProcesses()
	if ending, ok := s.job.Ending(); ok {
		s.ended(ending)
	}
	if doom := s.job.Doom(); doom != "" && !s.verdict.isDecided {
		s.verdict.fail(StatusFailure, doom) // it was held back for an error that the program did not have
	}
	s.verdict.note(lastWord)
	s.finishProfile()
	s.finishCheck()
	s.finishTrace()
	isDrained := s.drainOutput()
	outcome, isSettled := s.awaitFinalOutcome()
	if !isSettled {
		outcome = s.ownOutcome()
		outcome.PlanRestart(s.terms)
	}
	if report := outcome.Report(s.terms); isDrained && report != "" && s.speaks() {
		s.awaitOutput(func() { s.announcing.Wait(); s.output.announce(report) })
	}
	s.restarts = outcome.Restart > 0
	return outcome
}

// ownOutcome is that of this host's PEs, which must have stopped.
func (s *supervisor) ownOutcome() hub.Outcome {
	o := s.verdict.outcome(s.job)
	if s.refusal != "" {
		o = hub.Outcome{Status: o.Status, Causes: []string{s.refusal}}
	}
	o.IsFinal = s.isJobInterrupted() || s.isAborted || s.hasTimedOut || s.inbox.isFrontGone()
	s.input.forbidRestart(&o)
	return o
}

// startPEs leaves signals waiting until every PE is there to receive them.
//
// PE 0 starts last. Its first read of the terminal stops the whole process
// group, and the keeper cannot stop while it waits for a child to execute.
func (s *supervisor) startPEs() {
	for i := 1; i <= len(s.own) && !s.hasEnded && !s.isAborted; i++ {
		rank := s.own[i%len(s.own)]
		pid, err := s.spawner.spawn(rank)
		if err != nil {
			s.verdict.fail(statusOf(err), "farside: "+err.Error())
			s.end(rank)
			return
		}
		s.ranks[pid], s.hasChildren = rank, true
		if s.inbox.isFrontGone() {
			s.abort(unix.SIGKILL)
		} else if len(s.children) > 0 {
			<-s.children
			s.reap()
		}
	}
}

// step handles one event. It reports false at the deadline, or if the job is aborted.
func (s *supervisor) step(deadline <-chan time.Time) bool {
	return !s.isAborted && s.handleEvent(deadline)
}

func (s *supervisor) handleEvent(deadline <-chan time.Time) bool {
	select {
	case <-s.children:
		s.reap()
	case ending := <-s.endings:
		s.ended(ending)
	case sig := <-s.inbox.requests:
		s.requested(sig)
	case sig := <-s.inbox.direct:
		s.signalled(sig.(syscall.Signal))
	case message := <-s.news:
		s.hear(message)
	case <-s.hubIsSilent:
		s.giveUpOnHub()
	case <-s.hangCheckDue:
		s.checkForHang()
		s.followReading()
	case <-s.reportDue:
		s.reportOnRequest()
	case <-s.timeoutNear:
		s.askPEs()
	case <-s.timeoutDue:
		s.timeOut()
	case <-s.cleanupOver:
		s.endCleanup()
	case err := <-s.output.failures:
		s.outputFailed(err)
	case <-s.inbox.frontGone:
		s.abort(unix.SIGKILL)
	case <-deadline:
		return false
	}
	return true
}

// awaitNextLook handles events for lookInterval, or while the processes are there. It returns how long that took,
// less the time that the job was stopped, and whether the reader of the output held the job up all along.
func (s *supervisor) awaitNextLook(areThere func() bool) (took time.Duration, wasHeldUp bool) {
	start, written := time.Now(), s.output.written.Load()
	for deadline := time.After(lookInterval); areThere() && s.step(deadline); {
	}
	return min(time.Since(start), 2*lookInterval), !s.isInterrupted() && !s.hasTimedOut && s.output.isHeldUp(written)
}

func (s *supervisor) reap() {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		if pid <= 0 {
			s.hasChildren = err == nil
			return
		}
		libfabric.RemoveLeftovers(pid)
		if rank, ok := s.ranks[pid]; ok {
			delete(s.ranks, pid)
			s.exited(death{rank: rank, how: status})
		}
	}
}

func (s *supervisor) exited(d death) {
	d.lackedMemory = d.status() == signalStatus(unix.SIGKILL) && sys.MemoryKills() > s.memoryKills
	s.deaths[d.rank] = d
	state := s.job.State(d.rank)
	isNews := state != job.Finalized && !s.hasEnded // a PE that finalizes tells the other hosts itself
	if isNews {
		s.tell(hub.Dead(d.rank))
	}
	if d.status() != 0 && !s.verdict.isDecided {
		s.awaitCause(d.interrupt() != 0)
	}
	switch ending, hasEnded := s.job.Ending(); {
	case hasEnded:
		s.ended(ending)
		s.judgeAfterEnding(d, ending)
	case d.status() == 0:
	case s.hasReceived(d.interrupt()) && s.isJobInterrupted():
		s.verdict.decide(d.status())
	case state == job.Finalized:
		s.verdict.blame(d)
	default:
		s.verdict.blame(d)
		// Ending the job first keeps the PEs that wait for this one quiet.
		s.afterCleanup(func() { s.end(d.rank) })
	}
	s.afterCleanup(func() {
		s.job.MarkExited(d.rank)
		if isNews {
			s.tell(hub.Exit{Rank: d.rank, State: state})
		}
	})
}

// end ends the job for the reason in the verdict.
func (s *supervisor) end(rank int) {
	ending := job.Ending{Rank: rank, Status: s.verdict.status, IsMishap: s.verdict.isMishap}
	s.job.End(ending)
	s.ended(ending) // a PE that got in first has lost to the verdict
}

func (s *supervisor) ended(ending job.Ending) {
	if s.hasEnded {
		return
	}
	s.hasEnded = true
	s.verdict.excuse(ending.IsMishap)
	s.verdict.fail(ending.Status, ending.Message)
	ending.Message = "" // the outcome has it
	s.tell(ending)
	if len(s.ranks) > 0 {
		s.output.makeRoom()
	}
}

// abort gives up on the job, as if it had died of sig.
func (s *supervisor) abort(sig syscall.Signal) {
	if !s.isAborted && s.link != nil {
		s.hubIsSilent = time.After(silentHub)
	}
	if s.inbox.isFrontGone() && s.link != nil {
		s.link.Close() // to the others, this node is lost
	}
	s.verdict.decide(signalStatus(sig))
	s.tell(hub.Abort(sig))
	s.isAborted = true
}
