package launch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/farside/farside/internal/job"
)

// A sighting is what the launcher can tell of one PE without its help.
type sighting struct {
	state     job.State
	death     *death
	isStopped bool
	blocked   []job.Activity
	// A test that has failed since the launcher asked, or else at some earlier time.
	polling, polled *job.Activity
}

// hangReport returns a line for each thing that some PEs are doing.
func hangReport(pes []sighting) string {
	absences := absences(pes)
	var order []string
	doing := map[string][]int{}
	for rank, pe := range pes {
		for _, what := range pe.describe(absences) {
			if doing[what] == nil {
				order = append(order, what)
			}
			if ranks := doing[what]; ranks == nil || ranks[len(ranks)-1] != rank {
				doing[what] = append(ranks, rank)
			}
		}
	}
	var text strings.Builder
	for _, what := range order {
		fmt.Fprintf(&text, "  %s: %s\n", namePEs(doing[what]), what)
	}
	return text.String()
}

// absences names, for each meeting that some PE waits in, the members that do not.
func absences(pes []sighting) map[job.Meeting]string {
	absences := map[job.Meeting]string{}
	for _, pe := range pes {
		for _, a := range pe.blocked {
			if _, known := absences[a.Meeting]; !known && a.Size > 0 {
				absences[a.Meeting] = describeAbsence(pes, a.Meeting)
			}
		}
	}
	return absences
}

func describeAbsence(pes []sighting, m job.Meeting) string {
	var absent []int
	for member := range min(m.Size, len(pes)) {
		rank := m.Start + member*m.Stride
		if rank >= 0 && rank < len(pes) && !slices.ContainsFunc(pes[rank].blocked, func(a job.Activity) bool { return a.Meeting == m }) {
			absent = append(absent, rank)
		}
	}
	if absent == nil {
		return ""
	}
	slices.Sort(absent)
	return "for " + namePEs(absent) + " to arrive"
}

func (pe sighting) describe(absences map[job.Meeting]string) (lines []string) {
	if pe.death != nil {
		return []string{pe.death.cause() + [...]string{
			job.Starting: " before init", job.Running: " without finalizing", job.Finalizing: " while finalizing", job.Finalized: " after finalizing",
		}[min(pe.state, job.Finalized)]}
	}
	mode := "running"
	if pe.isStopped {
		mode = "stopped"
	}
	line := func(verb string, a job.Activity) {
		if a.Size > 0 {
			a.Detail = absences[a.Meeting]
		}
		text := verb + " " + a.Call
		if pe.isStopped {
			text = "stopped, " + text
		}
		if a.Line != "" {
			text += " (" + a.Line + ")"
		}
		lines = append(lines, strings.TrimSuffix(text+" "+a.Detail, " "))
	}
	for _, a := range pe.blocked {
		line("waiting in", a)
	}
	switch {
	case pe.polling != nil:
		line("polling with", *pe.polling)
	case lines != nil:
	case pe.state == job.Starting:
		return []string{mode + ", not yet in init"}
	case pe.state == job.Finalized:
		return []string{mode + ", after finalizing"}
	case pe.polled != nil && pe.isStopped:
		line("last seen polling with", *pe.polled)
	default:
		return []string{mode + ", in no call that waits"}
	}
	return lines
}

// namePEs lists ranks that are in rising order, as in "PEs 0-3, 7".
func namePEs(ranks []int) string {
	if len(ranks) == 1 {
		return "PE " + strconv.Itoa(ranks[0])
	}
	var runs []string
	for first, last := 0, 0; first < len(ranks); first = last + 1 {
		for last = first; last+1 < len(ranks) && ranks[last+1] == ranks[last]+1; {
			last++
		}
		run := strconv.Itoa(ranks[first])
		if last > first {
			run += "-" + strconv.Itoa(ranks[last])
		}
		runs = append(runs, run)
	}
	return "PEs " + strings.Join(runs, ", ")
}
