package hub

import (
	"fmt"
	"slices"
	"time"

	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/wait"
)

const (
	// AnswerTime is how long the PEs get to bring their activity tables up to date before a report.
	AnswerTime = 3 * wait.CheckEvery
	// A node that takes surveyPatience longer does not answer.
	surveyPatience = 3 * time.Second
)

// OnRequest heads the report that SIGQUIT asks for.
const OnRequest = "farside: on SIGQUIT, the job goes on"

// OnTimeout heads the report of a job whose time is up.
func OnTimeout(limit time.Duration) string {
	return fmt.Sprintf("farside: the job has run past its timeout of %v", limit)
}

// An occasion is why the hub asks what all PEs are doing. A later one displaces an earlier.
type occasion int

const (
	noOccasion occasion = iota
	onStuck
	onRequest
	onTimeout
)

// A surveyor is what a hub needs for hang reports.
type surveyor struct {
	occasion   occasion
	number     int
	pes        []hang.Sighting
	unanswered []*seat
	reported   hang.Reported
	// Each of these is nil unless it is pending.
	timeoutNear, surveyOver <-chan time.Time
}

func (h *Hub) startClock() {
	if h.terms.Timeout > 0 {
		h.timeoutNear = time.After(h.terms.TimeLeft - AnswerTime)
	}
}

func (h *Hub) areAllStuck() bool {
	return !slices.ContainsFunc(h.seats, func(s *seat) bool { return !s.isStuck && !s.isDone }) && len(h.done) < h.Nodes
}

func (h *Hub) askIfAllStuck() {
	if h.areAllStuck() {
		h.ask(onStuck)
	}
}

func (h *Hub) ask(why occasion) {
	if why <= h.occasion {
		return
	}
	h.occasion, h.surveyOver = why, time.After(AnswerTime+surveyPatience)
	h.number++
	h.pes = slices.Repeat([]hang.Sighting{{IsUnseen: true}}, len(h.hostOf))
	h.unanswered = slices.DeleteFunc(slices.Clone(h.seats), func(s *seat) bool { return s.isLost })
	h.broadcast(nil, Question{Number: h.number, AtOnce: why == onStuck})
}

func (h *Hub) answered(from *seat, a Answer) {
	if a.Number != h.number || h.occasion == noOccasion {
		return
	}
	for rank, pe := range a.PEs {
		h.pes[rank] = pe
	}
	if h.unanswered = slices.DeleteFunc(h.unanswered, func(s *seat) bool { return s == from }); len(h.unanswered) == 0 {
		h.conclude()
	}
}

func (h *Hub) conclude() {
	why := h.occasion
	h.occasion, h.surveyOver = noOccasion, nil
	stillRuns := h.ender == nil && slices.ContainsFunc(h.pes, func(pe hang.Sighting) bool { return pe.Death == "" })
	switch {
	case why == onRequest:
		h.say(OnRequest + "\n" + hang.Report(h.pes))
	case why == onStuck && stillRuns && h.areAllStuck():
		if text := h.reported.Once(h.pes); text != "" {
			h.say(text)
		}
	case why == onTimeout:
		if stillRuns {
			h.say(OnTimeout(h.terms.Timeout) + "\n" + hang.Report(h.pes))
		}
		h.drop(h.unanswered, StatusTimeout)
		h.broadcast(nil, TimedOut(h.terms.Timeout))
	}
}
