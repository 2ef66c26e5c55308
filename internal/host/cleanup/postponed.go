package cleanup

import (
	"math"
	"slices"

	"github.com/farside/farside/internal/base/goruntime/callers"
)

// These stand in place of a team's id.
const (
	NoTeam uint64 = math.MaxUint64 - iota
	AllTeams
)

// A step is a postponed clean-up, or the report of a doom.
type step struct {
	mark
	number   uint64 // of the goroutine, which may end and leave its address to another
	run      func()
	isReport bool
	runner   uint64 // the goroutine that has begun it
	done     chan struct{}
}

// Postpone keeps a clean-up for RunPostponed.
func (t *Tracker) Postpone(team uint64, cleanUp func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.add(&step{mark: mark{callers.Running(), team}, run: cleanUp})
}

func (t *Tracker) add(s *step) {
	s.number, s.done = callers.Goroutine(), make(chan struct{})
	t.postponed = append(t.postponed, s)
	t.anyPostponed.Store(true)
}

// AnyPostponed reports whether RunPostponed may have something to do.
func (t *Tracker) AnyPostponed() bool { return t.anyPostponed.Load() }

// RunPostponed comes before a collective on a team, or another call that may need other PEs.
func (t *Tracker) RunPostponed(team uint64) {
	if t.anyPostponed.Load() {
		t.runPostponed(team)
	}
}

func (t *Tracker) runPostponed(team uint64) {
	for s, isOwn := t.claim(team); s != nil; s, isOwn = t.claim(team) {
		if isOwn {
			t.finish(s)
		}
		<-s.done
	}
}

// claim returns the first step that must come before the caller's call, and whether the caller is to run it. That is so of its own steps
// and its team's, and in turn of the earlier ones of their goroutines and teams. Any others go on apart, as they do on the other PEs.
func (t *Tracker) claim(team uint64) (first *step, isOwn bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	self := callers.Running()
	var due []*step
	for _, s := range slices.Backward(t.postponed) {
		if s.runner == self { // the call is part of that step
			return nil, false
		}
		isCallers := s.goroutine == self && s.number == callers.Goroutine() && (team != NoTeam || !callers.IsPanicking())
		precedes := func(later *step) bool { return s.number == later.number || s.team == later.team }
		if isCallers || s.team == team || team == AllTeams || slices.ContainsFunc(due, precedes) {
			first, due = s, append(due, s)
		}
	}
	if first == nil || first.runner != 0 {
		return first, false
	}
	first.runner = self
	t.countReports()
	return first, true
}

func (t *Tracker) finish(s *step) {
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.postponed = slices.DeleteFunc(t.postponed, func(other *step) bool { return other == s })
		t.anyPostponed.Store(len(t.postponed) > 0)
		close(s.done)
	}()
	s.run()
}
