package launch

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/hub"
)

const (
	// An interrupted job gives up output that nobody has read for stalledOutput.
	// A killed one waits abandonedOutput in all.
	stalledOutput   = 2 * time.Second
	abandonedOutput = 500 * time.Millisecond
)

const cannotPassOutput = "cannot pass on the job's output: %v"

// outputFailed ends the job: quietly, as SIGPIPE would, if the reader has gone.
func (s *supervisor) outputFailed(err error) {
	s.awaitCause(false)
	if !errors.Is(err, unix.EPIPE) {
		s.verdict.fail(StatusFailure, fmt.Sprintf("farside: "+cannotPassOutput, err))
	} else if !s.isInterrupted() {
		s.verdict.decide(signalStatus(unix.SIGPIPE))
		s.tell(hub.Abort(unix.SIGPIPE))
		s.killPEs()
		return
	}
	// The interrupt may have ended the reader too.
	s.afterCleanup(func() {
		s.verdict.decide(signalStatus(unix.SIGPIPE))
		s.end(0)
	})
}

// drainOutput writes what the PEs left, and reports whether the reader took it.
func (s *supervisor) drainOutput() bool {
	hasSucceeded, refusal := map[int]bool{}, ""
	for rank, d := range s.deaths {
		hasSucceeded[rank] = d.status() == 0
	}
	isDrained := s.awaitOutput(func() {
		s.output.bar.Close()
		s.announcing.Wait()
		s.output.drain()
		refusal = s.output.settleRefusals(hasSucceeded)
	})
	if !isDrained {
		return false
	}
	for len(s.output.failures) > 0 {
		s.outputFailed(<-s.output.failures)
	}
	s.refusal = refusal
	return true
}

// awaitOutput runs write, and reports whether it finished. It waits for as
// long as the reader takes, unless the user wants the job gone.
func (s *supervisor) awaitOutput(write func()) bool {
	done := inBackground(write)
	for !s.isAborted {
		var stalled <-chan time.Time
		if s.isInterrupted() || s.hasTimedOut {
			stalled = time.After(stalledOutput)
		}
		written := s.output.written.Load()
		select {
		case <-done:
			return true
		case message := <-s.news:
			s.hear(message)
		case <-s.cleanupOver:
			s.endCleanup()
		case <-s.reportDue:
			s.reportOnRequest()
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
	return isDoneWithin(done, abandonedOutput)
}
