package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/farside/farside/internal/base/env"
)

func (s *Summary) headline() string {
	text := plural(uint64(len(s.pes)), "PE") + " made " + plural(s.calls, "call")
	if s.calls > 0 {
		text += " in " + formatTime(s.duration())
	}
	return text
}

// noticeable is the least share of the job's time, or of its calls, that is worth a remark.
const noticeable = 0.01

// A finding is a line that both the text and the page show.
type finding struct{ Topic, Text string }

func (s *Summary) findings() []finding {
	return withText(append(s.gaps(), []finding{
		{"Time", s.timeFinding()},
		{"Waiting", s.waitFinding()},
		{"Late", s.lateFinding()},
		{"Bytes", s.bytesFinding()},
		{"Busiest", s.busiestFinding()},
		{"Skew", s.skewFinding()},
		{"Unfinished", s.unfinishedFinding()},
		{"Threads", s.threadsFinding()},
		{"Sampled", s.sampledFinding()},
		{"Lines", s.linesFinding()},
		{"Ignored", s.foreignFinding()},
	}...))
}

// gaps are the findings on what the files lack.
func (s *Summary) gaps() []finding {
	return []finding{{"Stopped", s.stoppedFinding()}, {"Incomplete", s.incompleteFinding()}, {"Missing", s.missingFinding()}}
}

func withText(all []finding) []finding {
	return slices.DeleteFunc(all, func(f finding) bool { return f.Text == "" })
}

func (s *Summary) incompleteFinding() string {
	switch {
	case s.missed > 0:
		return plural(s.missed, "call") + " could not be recorded"
	case s.isIncomplete:
		return "the recording did not reach the end of the job"
	}
	return ""
}

func (s *Summary) missingFinding() string {
	count, first := uint64(0), 0
	for rank, p := range slices.Backward(s.pes) {
		if !p.isRecorded {
			count, first = count+1, rank
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("the calls of %s, first PE %d, are not in the files given (each host writes its own)", plural(count, "PE"), first)
}

func (s *Summary) timeFinding() string {
	if s.calls == 0 {
		return ""
	}
	var parts []string
	mean := meanSplit(s.pes)
	for a := range activities {
		parts = append(parts, formatShare(mean.share(a))+" "+activityNames[a])
	}
	return strings.Join(parts, ", ")
}

func (s *Summary) waitFinding() string {
	least, most := -1, -1
	waited := func(rank int) float64 { return s.pes[rank].split()[waiting] }
	for rank := range s.pes {
		if s.pes[rank].calls == 0 {
			continue
		}
		if least < 0 || waited(rank) < waited(least) {
			least = rank
		}
		if most < 0 || waited(rank) > waited(most) {
			most = rank
		}
	}
	if least == most {
		return ""
	}
	return fmt.Sprintf("most on PE %d (%s), least on PE %d (%s)", most, formatTime(waited(most)), least, formatTime(waited(least)))
}

func (s *Summary) bytesFinding() string {
	if s.calls == 0 {
		return ""
	}
	text := formatBytes(s.directBytes) + " in puts, gets and atomics, "
	if s.spreadBytes > 0 {
		text += formatBytes(s.spreadBytes) + " in copies that span PEs, "
	}
	text += formatBytes(s.collectiveBytes) + " in collectives"
	if share := s.shareWithinPEs(); share >= 10*noticeable {
		text += "; " + formatShare(share) + " of the traffic stays within a PE"
	}
	return text
}

func (s *Summary) busiestFinding() string {
	switch from, to, bytes := s.busiest(); {
	case bytes == 0:
		return ""
	case from == to:
		return fmt.Sprintf("%s among %s", formatBytes(bytes), s.groupName(from))
	default:
		return fmt.Sprintf("%s from %s to %s", formatBytes(bytes), s.groupName(from), s.groupName(to))
	}
}

func (s *Summary) unfinishedFinding() string {
	if s.limit > 0 { // they may well have returned since
		return ""
	}
	const shown = 3
	var calls []string
	for rank, p := range s.pes {
		if p.unfinished != "" {
			calls = append(calls, fmt.Sprintf("%s on PE %d", p.unfinished, rank))
		}
	}
	if len(calls) > shown {
		calls = append(calls[:shown], "and calls on "+plural(uint64(len(calls)-shown), "more PE"))
	}
	return strings.Join(calls, ", ")
}

func (s *Summary) threadsFinding() string {
	count := uint64(0)
	for _, p := range s.pes {
		if p.hasThreads {
			count++
		}
	}
	if count == 0 {
		return ""
	}
	return "several made calls on " + plural(count, "PE") + ", where computing may be more than is shown"
}

func (s *Summary) foreignFinding() string {
	if s.foreign == 0 {
		return ""
	}
	return plural(s.foreign, "event") + " other than calls"
}

func (s *Summary) stoppedFinding() string {
	if s.limit == 0 {
		return ""
	}
	return fmt.Sprintf("at its limit of %s, the trace has only the start of the job; for the whole job use --profile, or raise %s",
		formatBytes(s.limit), env.TraceSizeVariable)
}

func (s *Summary) sampledFinding() string {
	var time, estimated, calls, guessed float64
	for i := range s.sites {
		site := &s.sites[i]
		time, estimated = time+float64(site.Time), estimated+float64(site.Estimated)
		calls, guessed = calls+float64(site.Calls), guessed+float64(site.Guessed)
	}
	var parts []string
	if share := ratio(estimated, time); share >= noticeable {
		parts = append(parts, formatShare(share)+" of the time in calls is estimated, as only some short calls were timed")
	}
	if share := ratio(guessed, calls); share >= noticeable {
		parts = append(parts, "the lines of "+formatShare(share)+" of the calls are inferred from a sample")
	}
	return strings.Join(parts, "; ")
}
