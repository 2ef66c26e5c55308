package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/boot"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/launch/placement"
	"github.com/farside/farside/internal/observe/check"
	"github.com/farside/farside/internal/observe/trace"
	"github.com/farside/farside/internal/transport/carrier/libfabric"
)

const (
	// exitGrace is how long the PEs of an ended job have to leave by themselves, unless they run exit handlers.
	exitGrace = time.Second

	// How often the keeper looks at the processes that it still waits for, once the job is over.
	lookInterval = 100 * time.Millisecond

	// An interrupted job gives up output that nobody has read for stalledOutput.
	// A killed one waits abandonedOutput in all.
	stalledOutput   = 2 * time.Second
	abandonedOutput = 500 * time.Millisecond
)

// A supervisor runs one job in the keeper. All its methods run on one
// goroutine, so a pid in ranks is never one that has been reaped.
type supervisor struct {
	size     int
	job      *job.Job
	inbox    *inbox
	terminal terminal
	output   *output
	spawner  *spawner
	verdict  verdict
	trace    *trace.Drain // or nil
	checker  *check.Checker
	chaos    env.Seed
	interruption
	watch

	ranks       map[int]int // of the live PEs, by pid
	hasChildren bool
	hasEnded    bool // the job's ending has been seen
	isAborted   bool // nothing more is worth waiting for
	isHurried   bool // the timeout came after the ending
	hasKilled   bool // some PE did not leave by itself
	children    chan os.Signal
	endings     chan job.Ending
}

func newSupervisor(p plan, in *inbox, tty terminal) (*supervisor, error) {
	j, err := job.Create(p.PEs, sys.Cores())
	if err != nil {
		return nil, err
	}
	if hostOf := boot.BlockPlacement(p.PEs, p.VirtualHosts); hostOf != nil {
		if err := j.SetHosts(hostOf, true); err != nil {
			return nil, err
		}
	}
	s := &supervisor{
		size: p.PEs, job: j, inbox: in, terminal: tty, output: newOutput(p.PEs, p.Tag),
		ranks: map[int]int{}, children: notifyChildren(), endings: make(chan job.Ending, 1),
	}
	if p.Trace != "" {
		if s.trace, err = trace.Start(j, p.Trace); err != nil {
			return nil, err
		}
	}
	if s.checker, err = check.Start(j, p.Check, s.announce); err != nil {
		return nil, err
	}
	s.chaos, s.timeout, s.deaths = p.Chaos, p.Timeout, map[int]death{}
	s.spawner, err = newSpawner(p, j, placement.RanksOn(0, make([]int32, p.PEs)), s.output)
	return s, err
}

// run returns the job's status.
func (s *supervisor) run() int {
	go func() { s.endings <- s.job.AwaitEnding() }()
	s.startWatch()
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
	if lastWord != "" {
		s.verdict.messages = append(s.verdict.messages, lastWord)
	}
	s.finishCheck()
	s.finishTrace()
	s.finishOutput()
	return s.verdict.status
}

// startPEs leaves signals waiting until every PE is there to receive them.
//
// PE 0 starts last. Its first read of the terminal stops the whole process
// group, and the keeper cannot stop while it waits for a child to execute.
func (s *supervisor) startPEs() {
	for i := 1; i <= s.size && !s.hasEnded && !s.isAborted; i++ {
		rank := i % s.size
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
	if s.isAborted {
		return false
	}
	select {
	case <-s.children:
		s.reap()
	case ending := <-s.endings:
		s.ended(ending)
	case sig := <-s.inbox.requests:
		s.requested(sig)
	case sig := <-s.inbox.direct:
		s.signalled(sig.(syscall.Signal))
	case <-s.hangCheckDue:
		s.checkForHang()
	case <-s.reportDue:
		s.reportOnRequest()
	case <-s.timeoutNear:
		s.askPEs()
	case <-s.timeoutDue:
		s.isHurried = s.hasEnded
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
	s.deaths[d.rank] = d
	if d.status() != 0 && !s.verdict.isDecided {
		s.awaitCause(d.interrupt() != 0)
	}
	switch ending, hasEnded := s.job.Ending(); {
	case hasEnded:
		s.ended(ending)
		s.judgeAfterEnding(d, ending)
	case d.status() == 0:
	case s.hasReceived(d.interrupt()):
		s.verdict.decide(d.status())
	case s.job.State(d.rank) == job.Finalized:
		s.verdict.blame(d)
	default:
		s.verdict.blame(d)
		// Ending the job first keeps the PEs that wait for this one quiet.
		s.afterCleanup(func() { s.end(d.rank) })
	}
	s.afterCleanup(func() { s.job.MarkExited(d.rank) })
}

// outputFailed ends the job: quietly, as SIGPIPE would, if the reader has gone.
func (s *supervisor) outputFailed(err error) {
	s.awaitCause(false)
	if !errors.Is(err, unix.EPIPE) {
		s.verdict.fail(StatusFailure, fmt.Sprintf("farside: cannot pass on the job's output: %v", err))
	} else if !s.isInterrupted() {
		s.verdict.decide(signalStatus(unix.SIGPIPE))
		s.killPEs()
		return
	}
	// The interrupt may have ended the reader too.
	s.afterCleanup(func() {
		s.verdict.decide(signalStatus(unix.SIGPIPE))
		s.end(0)
	})
}

// end ends the job for the reason in the verdict.
func (s *supervisor) end(rank int) {
	ending := job.Ending{Rank: rank, Status: s.verdict.status}
	s.job.End(ending)
	s.ended(ending) // a PE that got in first has lost to the verdict
}

func (s *supervisor) ended(ending job.Ending) {
	if s.hasEnded {
		return
	}
	s.hasEnded = true
	s.verdict.fail(ending.Status, ending.Message)
	if len(s.ranks) > 0 {
		s.output.makeRoom()
	}
}

// abort gives up on the job, as if it had died of sig.
func (s *supervisor) abort(sig syscall.Signal) {
	s.verdict.decide(signalStatus(sig))
	s.isAborted = true
}

// finishOutput writes what the PEs left, then the launcher's own lines, unless
// the shell has seen the launcher die and moved on.
func (s *supervisor) finishOutput() {
	if s.awaitOutput(func() { s.announcing.Wait(); s.output.drain() }) {
		for len(s.output.failures) > 0 {
			s.outputFailed(<-s.output.failures)
		}
		report := cmp.Or(s.output.refusal(), s.verdict.report(s.job))
		if s.chaos.IsSet && s.verdict.status != 0 {
			report += fmt.Sprintf("farside: the job ran with --chaos=%d\n", s.chaos.Value)
		}
		if report != "" && !s.inbox.isFrontGone() {
			s.awaitOutput(func() { s.output.announce(report) })
		}
	}
}

// awaitOutput runs write, and reports whether it finished. It waits for as
// long as the reader takes, unless the user wants the job gone.
func (s *supervisor) awaitOutput(write func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		write()
	}()
	for !s.isAborted {
		var stalled <-chan time.Time
		if s.isInterrupted() || s.hasTimedOut {
			stalled = time.After(stalledOutput)
		}
		written := s.output.written.Load()
		select {
		case <-done:
			return true
		case sig := <-s.inbox.requests:
			s.requested(sig)
		case sig := <-s.inbox.direct:
			s.signalled(sig.(syscall.Signal))
		case <-s.inbox.frontGone:
			s.abort(unix.SIGKILL)
		case <-stalled:
			if s.output.written.Load() != written {
				break
			}
			if s.isAborted = s.hasTimedOut; !s.isAborted {
				s.abort(s.received[0])
			}
		}
	}
	select {
	case <-done:
		return true
	case <-time.After(abandonedOutput):
		return false
	}
}
