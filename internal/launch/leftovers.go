package launch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/hub"
)

// A wait for leftovers that lasts longer than this is announced.
const silentWait = 3 * time.Second

// kill ends PEs that have not left by themselves. Their deaths are not judged.
func (s *supervisor) kill(pids []int) {
	var killed []int
	for _, pid := range pids {
		delete(s.ranks, pid)
		if unix.Kill(pid, unix.SIGKILL) == nil {
			killed = append(killed, pid)
		}
	}
	for _, pid := range killed {
		reap(pid)
		s.hasKilled = true
	}
}

func (s *supervisor) killPEs() { s.kill(slices.Collect(maps.Keys(s.ranks))) }

// endProcesses leaves no process of the job. Filters on the PEs' output may finish first.
// It returns a line for the user if output may be lost.
func (s *supervisor) endProcesses() string {
	s.killPEs()
	s.reap()
	t := &triage{isPE: s.isProgram, isCurt: s.hasKilled}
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
	for _, rank := range s.own {
		if s.job.PEInfo(rank).Pid() == pid {
			return true
		}
	}
	return false
}

// awaitLeftovers returns those that it gave up on, if they may have held output.
func (s *supervisor) awaitLeftovers(t *triage) (lost []leftover) {
	if s.isInterrupted() && !t.isCurt {
		t.least = busyGrace // it may be a program in its handler, whose wrapper script has died
	}
	wasInterrupted := s.isInterrupted()
	if s.hasTimedOut {
		s.timeoutDue = time.After(busyGrace)
	}
	s.isOverdue = false
	var now time.Duration
	var hasFilters, hasAnnounced bool
	for s.hasChildren {
		took, wasHeldUp := s.awaitNextLook(func() bool { return s.hasChildren })
		if hasFilters && !wasInterrupted && s.isInterrupted() {
			s.verdict.decide(signalStatus(s.received[0])) // it has cut them short
		}
		if !s.hasChildren {
			break
		}
		if !hasFilters || !wasHeldUp { // filters are not to blame for the reader
			now += took
		}
		spared, doomed := t.look(now, descendants())
		hasFilters = slices.ContainsFunc(spared, func(l leftover) bool { return l.isFilter })
		if s.isOverdue && hasFilters && !s.hasTimedOut {
			s.hasTimedOut = true
			s.verdict.fail(StatusTimeout, hub.OnTimeout(s.terms.Timeout))
		}
		if s.isAborted || s.isOverdue {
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
