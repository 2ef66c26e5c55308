// Package hang notices that every PE of a job has long been blocked, and says what each is doing.
//
// Each PE has a Reporter, and one process a Watch on them. A Watch never ends a job, as a timer, a signal or another
// thread may yet get it going. Only a Reporter's proof does.
package hang

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/farside/farside/internal/host/job"
)

// Time is counted in looks, so that a job is not found stuck for having been suspended.
const (
	// Interval is the time between calls of Look.
	Interval = 500 * time.Millisecond
	// Patience is how long all PEs must be stuck.
	Patience = 10 * time.Second

	looksToBeStuck = int(Patience / Interval)
	// A PE that has not said that it waits in so many looks is running, or stopped.
	looksToBeRunning = 6
)

// A Watch follows the PEs that share one job.Job.
type Watch struct {
	job      *job.Job
	pes      []watched
	stuckFor int // looks
	reported Reported
}

type watched struct {
	rank              int
	state             job.State
	waiting, progress uint32
	silentFor         int // looks
	reader            reader
}

// NewWatch returns a Watch on the PEs for which isNear holds, or on all if that is nil.
func NewWatch(j *job.Job, isNear func(rank int) bool) *Watch {
	w := &Watch{job: j, reported: Reported{}}
	for rank := range j.Size() {
		if isNear == nil || isNear(rank) {
			w.pes = append(w.pes, watched{rank: rank})
		}
	}
	return w
}

// Look reports whether the PEs have all been blocked or finished for Patience, with no progress.
func (w *Watch) Look() (stuck bool) {
	anyWaits, anyRuns := false, false
	for i := range w.pes {
		pe := &w.pes[i]
		info, before := w.job.PEInfo(pe.rank), *pe
		info.Asked.Store(1) // a loop that tests rarely says so only if asked
		pe.state, pe.waiting, pe.progress = w.job.State(pe.rank), info.Waiting.Load(), info.Progress.Load()
		pe.silentFor++
		awaitsFile, hasRead := pe.reader.look(w.job, pe.rank)
		if pe.waiting != before.waiting || awaitsFile {
			pe.silentFor = 0
		}
		waits := pe.silentFor < looksToBeRunning
		finished := pe.state == job.Finalized || w.job.Exited(pe.rank)
		anyWaits = anyWaits || waits
		anyRuns = anyRuns || !waits && !finished || hasRead || pe.progress != before.progress || pe.state != before.state
	}
	w.stuckFor++
	if anyRuns || !anyWaits {
		w.stuckFor = 0
	}
	return w.stuckFor >= looksToBeStuck
}

// Waits reports whether a PE was in a blocked call, or in a loop of tests, at the last Look.
func (w *Watch) Waits(rank int) bool {
	i, _ := slices.BinarySearchFunc(w.pes, rank, func(pe watched, rank int) int { return pe.rank - rank })
	return w.pes[i].silentFor < looksToBeRunning
}

// Sight returns what the watched PEs show, by rank. It may be called from any goroutine.
func (w *Watch) Sight() map[int]Sighting {
	pes := make(map[int]Sighting, len(w.pes))
	for i := range w.pes {
		pe := Sight(w.job, w.pes[i].rank)
		pe.IsPolling = pe.Blocked == nil && pe.State == job.Running // as it is stuck
		pes[w.pes[i].rank] = pe
	}
	return pes
}

// Respond follows each Look at which the whole job is stuck. It returns a report, once for each set of calls.
func (w *Watch) Respond(sight map[int]Sighting) string {
	if _, ended := w.job.Ending(); ended {
		return ""
	}
	pes := make([]Sighting, w.job.Size())
	for rank := range pes {
		pes[rank] = sight[rank]
	}
	return w.reported.Once(pes)
}

// Reported holds the sets of calls in which a job has been found stuck.
type Reported map[string]bool

// Once returns the report of a job that is stuck, unless it has been so in the same calls before.
func (r Reported) Once(pes []Sighting) string {
	var calls strings.Builder
	for rank := range pes {
		for _, a := range pes[rank].Blocked {
			fmt.Fprintln(&calls, rank, a.Call, a.Line)
		}
		if pe := pes[rank]; pe.IsPolling && pe.Polled != nil {
			fmt.Fprintln(&calls, rank, pe.Polled.Call, pe.Polled.Line)
		}
	}
	if r[calls.String()] {
		return ""
	}
	r[calls.String()] = true
	return fmt.Sprintf("farside: every PE has been blocked or finished for %v; the job goes on\n%s", Patience, Report(pes))
}

// Check is Look and Respond, for a Watch on the whole job.
func (w *Watch) Check() string {
	if !w.Look() {
		return ""
	}
	return w.Respond(w.Sight())
}
