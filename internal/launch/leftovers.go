package launch

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	lookInterval = 100 * time.Millisecond

	// After an interrupt, a leftover may be a program in its handler, whose wrapper script has died.
	interruptedGrace = 2 * time.Second

	// A wait for leftovers that lasts longer than this is announced.
	silentWait = 3 * time.Second
)

// killPEs ends those that have not left by themselves, and reports whether there were any.
func (s *supervisor) killPEs() bool {
	var killed []int
	for pid := range s.ranks {
		if unix.Kill(pid, unix.SIGKILL) == nil {
			killed = append(killed, pid)
		}
	}
	for _, pid := range killed {
		reap(pid)
	}
	clear(s.ranks)
	s.reap()
	return len(killed) > 0
}

// endProcesses leaves no process of the job. Filters on the PEs' output may finish first.
// It returns a line for the user if output may be lost.
func (s *supervisor) endProcesses() string {
	t := &triage{isPE: s.isProgram, isCurt: s.killPEs()}
	var lost []leftover
	if s.hasChildren {
		lost = s.awaitLeftovers(t)
	}
	sweep()
	if len(lost) == 0 {
		return ""
	}
	return fmt.Sprintf("farside: killed %s, which the PEs left running; output may be lost", namesOf(lost))
}

// isProgram reports whether a process has joined the job, as one that a wrapper starts does.
func (s *supervisor) isProgram(pid int) bool {
	for rank := range s.size {
		if s.job.PEInfo(rank).Pid() == pid {
			return true
		}
	}
	return false
}

// awaitLeftovers returns those that it gave up on, if they may have held output.
func (s *supervisor) awaitLeftovers(t *triage) (lost []leftover) {
	if s.isInterrupted() && !t.isCurt {
		t.least = interruptedGrace
	}
	timeout, wasInterrupted := s.timeoutDue, s.isInterrupted()
	s.timeoutDue = nil
	if s.hasTimedOut {
		timeout = time.After(interruptedGrace)
	}
	var now time.Duration
	var hasFilters, hasAnnounced bool
	for s.hasChildren {
		start, written := time.Now(), s.output.written.Load()
		for s.deadline = time.After(lookInterval); s.hasChildren && s.step(); {
		}
		if hasFilters && !wasInterrupted && s.isInterrupted() {
			s.verdict.decide(signalStatus(s.received[0])) // it has cut them short
		}
		if !s.hasChildren {
			break
		}
		// Filters are not to blame for the time that they wait for the reader, or that the job is stopped.
		if !hasFilters || s.isInterrupted() || !s.output.isHeldUp(written) {
			now += min(time.Since(start), 2*lookInterval)
		}
		spared, doomed := t.look(now, descendants())
		hasFilters = slices.ContainsFunc(spared, func(l leftover) bool { return l.isFilter })
		isOver := s.isAborted
		select {
		case <-timeout:
			isOver = true
			if hasFilters && !s.hasTimedOut {
				s.hasTimedOut = true
				s.verdict.fail(StatusTimeout, fmt.Sprintf("farside: the job has run past its timeout of %v", s.timeout))
			}
		default:
		}
		if isOver {
			spared, doomed = nil, append(doomed, spared...)
		}
		for _, l := range slices.Backward(doomed) { // parents first, so that none sees its child die
			if unix.Kill(l.pid, unix.SIGKILL) == nil && l.mayHoldOutput() && !t.isPE(l.pid) {
				lost = append(lost, l)
			}
		}
		if len(spared) == 0 {
			break
		}
		if now >= silentWait && !hasAnnounced {
			hasAnnounced = true
			s.announce(fmt.Sprintf("farside: the PEs have ended; waiting for %s to finish with their output\n", namesOf(spared)))
		}
	}
	return lost
}

// namesOf lists the first few commands, each once.
func namesOf(leftovers []leftover) string {
	const most = 5
	var names []string
	for _, l := range leftovers {
		names = append(names, fmt.Sprintf("%q", l.name))
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > most {
		return strings.Join(names[:most], ", ") + " and others"
	}
	return strings.Join(names, ", ")
}

// isHeldUp reports whether a write waits for the reader, who has taken nothing since written was loaded.
func (o *output) isHeldUp(written int64) bool {
	for _, k := range []*sink{o.stdout, o.stderr} {
		if !k.TryLock() {
			return o.written.Load() == written
		}
		k.Unlock()
	}
	return false
}
