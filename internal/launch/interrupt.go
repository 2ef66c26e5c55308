package launch

import (
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/hub"
)

const (
	// For this long after an interrupt, no PE learns of another's exit. One that
	// waited for it would end the job, and so cut short the others' handlers.
	cleanupTime = 5 * time.Second

	// The effect of an interrupt can reach the keeper before the interrupt does.
	// These say how long to wait for one that is possible, and one that is likely.
	possibleInterruptLag = 10 * time.Millisecond
	likelyInterruptLag   = 250 * time.Millisecond
)

// An interruption is what a supervisor knows of the interrupts of its job.
type interruption struct {
	received     []syscall.Signal
	wasRequested bool             // one came through the front
	wasRelayed   bool             // one came from another node
	wasSignalled bool             // one came to the process group from elsewhere
	echo         syscall.Signal   // sent to the group by the keeper, and yet to come back
	cleanupOver  <-chan time.Time // nil unless the PEs are cleaning up
	postponed    []func()
}

func (i *interruption) isInterrupted() bool { return len(i.received) > 0 }

func (i *interruption) hasReceived(sig syscall.Signal) bool { return slices.Contains(i.received, sig) }

func (i *interruption) beginCleanup(sig syscall.Signal) {
	i.cleanupOver = time.After(cleanupTime)
	if !i.hasReceived(sig) {
		i.received = append(i.received, sig)
	}
}

// afterCleanup calls f once the PEs have had their time, which is usually now.
func (i *interruption) afterCleanup(f func()) {
	if i.cleanupOver == nil {
		f()
	} else {
		i.postponed = append(i.postponed, f)
	}
}

func (i *interruption) endCleanup() {
	for _, f := range i.postponed {
		f()
	}
	i.cleanupOver, i.postponed = nil, nil
}

// requested passes a signal from the front to the job's process group.
func (s *supervisor) requested(sig syscall.Signal) {
	if sig == unix.SIGQUIT {
		s.askForReport()
		return
	}
	if isInterrupt(sig) {
		if s.wasRequested {
			s.abort(sig)
			return
		}
		s.wasRequested = true
		s.shareInterrupt(sig)
		if !s.wasRelayed { // a scheduler may signal every node
			s.interruptPEs(sig)
		}
		return
	}
	s.tell(hub.Signal(sig))
	s.passOn(sig)
}

// relayed passes on the first interrupt of another node.
func (s *supervisor) relayed(sig syscall.Signal) {
	s.wasRelayed = true
	if !s.isInterrupted() {
		s.interruptPEs(sig)
	}
}

// shareInterrupt tells the other nodes. An agent's interrupt comes from its host, as at a shutdown, and concerns only the PEs there.
func (s *supervisor) shareInterrupt(sig syscall.Signal) {
	if s.plan.Agent.Host == "" {
		s.tell(hub.Interrupt(sig))
	}
}

func (s *supervisor) isJobInterrupted() bool {
	return s.wasRelayed || s.isInterrupted() && s.plan.Agent.Host == ""
}

func (s *supervisor) interruptPEs(sig syscall.Signal) {
	s.echo = sig
	s.beginCleanup(sig)
	_ = unix.Kill(0, sig)
}

// signalled notes an interrupt that the PEs have received as well.
func (s *supervisor) signalled(sig syscall.Signal) {
	// A lone PE that reads the terminal, such as a debugger, has its own use for Ctrl-C.
	isInteractive := sig == unix.SIGINT && s.job.Size() == 1 && s.terminal.foreground() == unix.Getpgrp()
	switch {
	case sig == unix.SIGQUIT:
		s.askForReport()
	case sig == s.echo:
		s.echo = 0
	case s.wasSignalled && !isInteractive:
		s.abort(sig)
	default:
		s.wasSignalled = true
		s.shareInterrupt(sig)
		s.beginCleanup(sig)
	}
}

// awaitCause waits briefly for an interrupt that would explain a failure.
func (s *supervisor) awaitCause(isLikely bool) {
	if s.isInterrupted() {
		return
	}
	lag := possibleInterruptLag
	if isLikely {
		lag = likelyInterruptLag
	}
	select {
	case sig := <-s.inbox.direct:
		s.signalled(sig.(syscall.Signal))
	case sig := <-s.inbox.requests:
		s.requested(sig)
	case <-time.After(lag):
	}
}
