package hub

import (
	"fmt"
	"slices"
	"strings"
)

// An Outcome says how a job, or one node's part of it, has ended. Its texts are lines for the user.
type Outcome struct {
	Status     int
	Deaths     []Death
	Causes     []string // of the ending
	Notes      []string // on what happened besides
	LateDeaths []Death  // after the ending

	HasRun   bool // all nodes had joined
	IsMishap bool // a PE was killed or a link was lost, so the program is not to blame
	IsFinal  bool // the job may not run again even so
	Restart  int  // which one follows, counted from 1, or zero
}

// A Death is the end of a PE's process.
type Death struct {
	Status int
	Text   string
}

// Failed returns an outcome with one line of the launcher's.
func Failed(status int, format string, args ...any) Outcome {
	return Outcome{Status: status, Causes: []string{"farside: " + fmt.Sprintf(format, args...)}}
}

// addDeath keeps the first of the PEs that die alike, which stands for all.
func addDeath(deaths []Death, d Death) []Death {
	if slices.ContainsFunc(deaths, func(earlier Death) bool { return earlier.Status == d.Status }) {
		return deaths
	}
	return append(deaths, d)
}

// PlanRestart decides whether the job runs again.
func (o *Outcome) PlanRestart(t Terms) {
	if o.IsMishap && !o.IsFinal && t.Restarted < t.Restarts {
		o.Restart = t.Restarted + 1
	}
}

// Report returns all that the user is to be told.
func (o Outcome) Report(t Terms) string {
	var text strings.Builder
	for _, line := range slices.Concat(textsOf(o.Deaths), o.Causes, o.Notes, textsOf(o.LateDeaths)) {
		text.WriteString(line + "\n")
	}
	if o.Restart > 0 {
		fmt.Fprintf(&text, "farside: running the job again (restart %d of %d)\n", o.Restart, t.Restarts)
	} else if t.Chaos.IsSet && o.Status != 0 {
		fmt.Fprintf(&text, "farside: the job ran with --chaos=%d\n", t.Chaos.Value)
	}
	return text.String()
}

func textsOf(deaths []Death) (texts []string) {
	for _, d := range deaths {
		texts = append(texts, d.Text)
	}
	return texts
}

// merge makes the job's outcome. The status is that of the node that decided first, unless only others have failed.
// Of the nodes that ended the job at about the same time, the first says why.
func merge(decider, ender *seat, seats []*seat) (merged Outcome) {
	seats = slices.DeleteFunc(append([]*seat{decider}, seats...), func(s *seat) bool { return s == nil })
	if i := slices.IndexFunc(seats, func(s *seat) bool { return s.outcome.Status != 0 }); i >= 0 {
		decider = seats[i]
		merged.Status, merged.IsMishap = decider.outcome.Status, decider.outcome.IsMishap
	}
	if ender == nil || ender.outcome.Status == 0 {
		ender = decider
	}
	if ender != nil {
		for _, cause := range ender.outcome.Causes {
			merged.Causes = append(merged.Causes, ender.place(cause))
		}
	}
	noted := map[string]bool{}
	for _, s := range seats {
		merged.IsFinal = merged.IsFinal || s.outcome.IsFinal
		for _, d := range s.outcome.Deaths {
			merged.Deaths = addDeath(merged.Deaths, Death{d.Status, s.place(d.Text)})
		}
		for _, d := range s.outcome.LateDeaths {
			merged.LateDeaths = addDeath(merged.LateDeaths, Death{d.Status, s.place(d.Text)})
		}
		for _, note := range s.outcome.Notes {
			if !noted[note] {
				noted[note], merged.Notes = true, append(merged.Notes, s.place(note))
			}
		}
	}
	return merged
}

// place adds the host to a line of its keeper's. The program's own lines stay as they are.
func (s *seat) place(line string) string {
	if s.link == nil || s.isLost || !strings.HasPrefix(line, "farside: ") {
		return line
	}
	return line + " (on " + s.hello.Host + ")"
}
