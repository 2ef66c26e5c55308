package report

import (
	"errors"
	"fmt"
	"math"

	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/site"
)

// These bound the memory, whatever a trace holds.
const (
	maxPEs     = profile.MostPEs
	maxNames   = 1 << 14
	maxNameLen = 200
	maxSites   = 1 << 20
	maxShares  = 1 << 24
	maxNumber  = 1 << 53
)

// A traces adds the events of a job's traces to a summary.
type traces struct {
	*Summary
	stacks map[float64][]site.Frame // by id
	shares map[shareKey]*share
	latest map[shareKey]float64 // the id that a PE's call last had, by a key that has none
}

func newTraces() *traces {
	return &traces{newSummary(), map[float64][]site.Frame{}, map[shareKey]*share{}, map[shareKey]float64{}}
}

func isWhole(x, limit float64) bool { return x >= 0 && x < limit && x == math.Trunc(x) }

var errNoPE = errors.New("has no PE's number as its pid")

func (e *event) validate() error {
	switch {
	case !isWhole(e.pe, maxPEs):
		return errNoPE
	case !(math.Abs(e.start) < maxNumber):
		return errors.New("has no time as its ts")
	case !(e.duration >= 0 && e.duration < maxNumber):
		return errors.New("has no duration as its dur")
	case e.target != absent && !isWhole(e.target, maxPEs):
		return errors.New("has no PE's number as its target")
	case math.IsNaN(e.site):
		return errors.New("has no number as its site")
	case e.bytes != absent && !isWhole(e.bytes, math.MaxUint64):
		return errors.New("has no size as its bytes")
	}
	return nil
}

func (t *traces) add(e *event) error {
	if string(e.phase) == "M" {
		return t.addMetadata(e)
	}
	kind, isKnown := categories[string(e.category)]
	if !isKnown || string(e.phase) != "X" {
		t.foreign++
		return nil
	}
	if err := e.validate(); err != nil {
		return err
	}
	total := t.total(e.name[:min(len(e.name), maxNameLen)])
	if len(t.names) > maxNames {
		return fmt.Errorf("makes more than %d names of calls", maxNames)
	}
	t.include(int(max(e.pe, e.target)))
	t.calls += e.calls()
	t.start, t.end = min(t.start, e.start), max(t.end, e.start+e.duration)
	t.pes[int(e.pe)].add(e, kind.activity, total.name)

	bytes := 0.0
	if kind.isMessage && e.bytes != absent {
		bytes = e.bytes
		t.addMessages(uint64(bytes), 1)
	}
	total.calls += e.calls()
	total.time += e.duration
	total.longest = max(total.longest, e.duration)
	total.bytes += bytes
	switch {
	case e.target == absent && kind.activity == moving:
		t.spreadBytes += bytes
	case e.target == absent:
		t.collectiveBytes += bytes
	default:
		t.directBytes += bytes
		t.addTraffic(int(e.pe), int(e.target), bytes, 1, kind.isInward)
	}
	return t.addToSite(e, total, kind, bytes)
}

// calls is one, or zero for the rest of a call that an earlier event began.
func (e *event) calls() uint64 {
	if e.isContinued {
		return 0
	}
	return 1
}

func (t *traces) addMetadata(e *event) error {
	switch name := string(e.name); {
	case name == "collective_totals":
		return t.addCollectives(e)
	case name == "site":
		return t.defineSite(e)
	case name == "process_name" && isWhole(e.pe, maxPEs):
		t.include(int(e.pe))
		t.pes[int(e.pe)].isRecorded = true
	case name == "trace_state":
		if isWhole(e.jobSize-1, maxPEs) {
			t.include(int(e.jobSize) - 1)
		}
		if e.limit > 0 {
			t.limit = e.limit
		} else if e.isIncomplete {
			t.isIncomplete = true
		}
		if isWhole(e.missed, maxNumber) {
			t.missed += uint64(e.missed)
		}
	}
	return nil
}

func (p *pe) add(e *event, a activity, name string) {
	if p.calls == 0 {
		p.start, p.end, p.thread = e.start, e.start, e.thread
	}
	p.calls += e.calls()
	p.isRecorded = true
	p.start, p.end = min(p.start, e.start), max(p.end, e.start+e.duration)
	p.inCalls[a] += e.duration
	if string(e.category) == "collective" {
		p.inCollectives += e.duration
	}
	p.hasThreads = p.hasThreads || e.thread != p.thread
	if e.isUnfinished {
		p.unfinished = name
	}
}

// A run is consecutive PEs, to each of which a PE's collectives gave so many bytes in so many calls.
type run struct{ first, count, bytes, calls float64 }

func (r run) isValid() bool {
	return isWhole(r.first, maxPEs) && isWhole(r.count-1, maxPEs-r.first) && isWhole(r.bytes, math.MaxUint64) && isWhole(r.calls, math.MaxUint64)
}

// addCollectives takes the event that has the totals of a PE's collectives.
func (t *traces) addCollectives(e *event) error {
	switch {
	case !isWhole(e.pe, maxPEs):
		return errNoPE
	case !(e.moving >= 0 && e.moving < maxNumber):
		return errors.New("has no duration as its moving")
	}
	t.include(int(e.pe))
	t.pes[int(e.pe)].movingInCollectives += e.moving
	end := 0
	for _, r := range e.given {
		if !r.isValid() || int(r.first) < end {
			return errors.New("has no rising runs of PEs as its given")
		}
		end = int(r.first + r.count)
		t.include(end - 1)
		for target := int(r.first); target < end; target++ {
			t.addTraffic(int(e.pe), target, r.bytes, r.calls, false)
		}
	}
	return nil
}
