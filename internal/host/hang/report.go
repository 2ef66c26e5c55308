package hang

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/farside/farside/internal/host/job"
)

// A Sighting is what can be told of one PE without its help.
type Sighting struct {
	State   job.State
	Blocked []job.Activity
	// Reading is a call that is handling what it has read from a file, or nil.
	Reading *job.Activity
	// Polled is the last test that failed. IsPolling says that that was just now.
	Polled    *job.Activity
	IsPolling bool
	// Only a launcher knows these.
	Death     string // as in "exited with status 1", or empty
	IsStopped bool
	IsUnseen  bool // its node has not answered
}

// Sight reads what a PE of this host shows.
func Sight(j *job.Job, rank int) Sighting {
	pe := Sighting{State: j.State(rank)}
	activityTable := j.ActivityTable(rank)
	for row := 0; activityTable != nil && row < len(activityTable); row++ {
		switch a, ok := activityTable.Read(row); {
		case !ok:
		case row == job.PollRow:
			pe.Polled = &a
		default:
			a.Listed = j.ListedMembers(a.Meeting)
			pe.Blocked = append(pe.Blocked, a)
		}
	}
	if call := j.PEInfo(rank).Call(); call != "" && pe.Blocked == nil { // it has only just begun to sleep
		pe.Blocked = []job.Activity{{Call: call}}
	}
	if r := j.Reading(rank); r != nil {
		pe.sightReading(r)
	}
	return pe
}

// Report returns a line for each thing that some PEs are doing.
func Report(pes []Sighting) string {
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

// A meetingName is the same for all that wait in one meeting, on any host. The teams of hosts differ only in their members.
type meetingName struct {
	team, round uint64
	first       int
}

func nameOf(a job.Activity) meetingName { return meetingName{a.Team, a.Round, rankOf(a, 0)} }

func rankOf(a job.Activity, member int) int {
	if member < len(a.Listed) {
		return int(a.Listed[member])
	}
	return a.Start + member*a.Stride
}

// absences names, for each meeting that some PE waits in, the members that do not.
func absences(pes []Sighting) map[meetingName]string {
	absences := map[meetingName]string{}
	for _, pe := range pes {
		for _, a := range pe.Blocked {
			if _, known := absences[nameOf(a)]; !known && a.Size > 0 {
				absences[nameOf(a)] = describeAbsence(pes, a)
			}
		}
	}
	return absences
}

func describeAbsence(pes []Sighting, m job.Activity) string {
	waitsThere := func(a job.Activity) bool { return a.Size > 0 && nameOf(a) == nameOf(m) }
	var absent []int
	for member := range min(m.Size, len(pes)) {
		rank := rankOf(m, member)
		if rank >= 0 && rank < len(pes) && !slices.ContainsFunc(pes[rank].Blocked, waitsThere) {
			absent = append(absent, rank)
		}
	}
	if absent == nil {
		return ""
	}
	slices.Sort(absent)
	return "for " + namePEs(absent) + " to arrive"
}

func (pe Sighting) describe(absences map[meetingName]string) (lines []string) {
	if pe.IsUnseen {
		return []string{"on a node that does not answer"}
	}
	if pe.Death != "" {
		return []string{pe.Death + [...]string{
			job.Starting: " before init", job.Running: " without finalizing", job.Finalizing: " while finalizing", job.Finalized: " after finalizing",
		}[min(pe.State, job.Finalized)]}
	}
	mode := "running"
	if pe.IsStopped {
		mode = "stopped"
	}
	line := func(verb string, a job.Activity) {
		if a.Size > 0 {
			a.Detail = absences[nameOf(a)]
		}
		text := verb + " " + a.Call
		if pe.IsStopped {
			text = "stopped, " + text
		}
		if a.Line != "" {
			text += " (" + a.Line + ")"
		}
		lines = append(lines, strings.TrimSuffix(text+" "+a.Detail, " "))
	}
	if pe.Reading != nil {
		line("working in", *pe.Reading)
	}
	for _, a := range pe.Blocked {
		line("waiting in", a)
	}
	switch {
	case pe.IsPolling && pe.Polled != nil:
		line("polling with", *pe.Polled)
	case lines != nil:
	case pe.State == job.Starting:
		return []string{mode + ", not yet in init"}
	case pe.State == job.Finalized:
		return []string{mode + ", after finalizing"}
	case pe.Polled != nil && pe.IsStopped:
		line("last seen polling with", *pe.Polled)
	default:
		return []string{mode + ", in no call that waits"}
	}
	return lines
}

func namePEs(ranks []int) string { return List("PE", ranks) }

// List names things by their numbers, which are in rising order, as in "PEs 0-3, 7".
func List(noun string, numbers []int) string {
	if len(numbers) == 1 {
		return noun + " " + strconv.Itoa(numbers[0])
	}
	var runs []string
	for first, last := 0, 0; first < len(numbers); first = last + 1 {
		for last = first; last+1 < len(numbers) && numbers[last+1] == numbers[last]+1; {
			last++
		}
		run := strconv.Itoa(numbers[first])
		if last > first {
			run += "-" + strconv.Itoa(numbers[last])
		}
		runs = append(runs, run)
	}
	return noun + "s " + strings.Join(runs, ", ")
}
