package launch

import (
	"slices"
	"time"
)

// Nothing can prove that a process will end, so each kind of leftover has a limit.
const (
	// One that is no filter is killed when it has been idle for idleGrace, or at busyGrace.
	idleGrace = 200 * time.Millisecond
	busyGrace = 2 * time.Second

	// The filters are killed together: when all have been idle for idleFilters, or at longestFilters.
	idleFilters    = 10 * time.Second
	longestFilters = time.Hour

	// A process that has read muchData may be a filter that has closed its input, as sort does with a named pipe.
	muchData = 4 << 20
)

// A triage decides which leftovers may go on. A leftover is a process that
// outlives the PEs that started it. A filter is one that reads a pipe from
// their time, or descends from one that does.
//
// The others die first. Any of them may hold a filter's input open, or feed it without end.
//
// All times count from the last PE's exit.
type triage struct {
	isPE     func(pid int) bool // a program whose wrapper has gone is no filter, whatever it reads
	least    time.Duration      // every leftover gets this long
	isCurt   bool               // only filters get longer
	pipes    map[fileID]bool    // the inputs at the first look
	known    map[int]leftover   // by pid, at the last look
	activeAt time.Duration      // when a filter last ran
}

type leftover struct {
	process
	isFilter bool
	activeAt time.Duration
	neededAt time.Duration // when it last was a filter, or waited for one
}

// mayHoldOutput is false of a process that only sleeps, with no file of its own to write.
func (l leftover) mayHoldOutput() bool {
	return l.isFilter || len(l.outputs) > 0 || l.activeAt >= busyGrace/2
}

// look takes the family as it is now, parents first, and divides it.
func (t *triage) look(now time.Duration, family []process) (spared, doomed []leftover) {
	if t.pipes == nil {
		t.pipes = map[fileID]bool{}
		for _, p := range family {
			for _, id := range p.inputs {
				t.pipes[id] = true
			}
		}
	}
	before := t.known
	t.known = map[int]leftover{}
	for _, p := range family {
		t.known[p.pid] = t.update(now, p, before)
	}
	filtersGoOn := now < longestFilters && now-t.activeAt < idleFilters

	// A shell that waits for a child may have more to do with its result.
	awaitsFilter, awaitsChild := map[int]bool{}, map[int]bool{}
	for _, p := range slices.Backward(family) {
		l := t.known[p.pid]
		mayWait := !t.isPE(p.pid) && !t.anyFromPEs(p.outputs)
		isNeeded := filtersGoOn && (l.isFilter || mayWait && awaitsFilter[p.pid])
		if isNeeded {
			l.neededAt, awaitsFilter[p.parent] = now, true
			t.known[p.pid] = l
		}
		isBusy := now-max(l.activeAt, l.neededAt) < idleGrace || awaitsChild[p.pid]
		mayFinish := filtersGoOn && !t.isCurt && !l.isFilter && isBusy && now-l.neededAt < busyGrace
		if isNeeded || mayFinish || now < t.least {
			spared, awaitsChild[p.parent] = append(spared, l), true
		} else {
			doomed = append(doomed, l)
		}
	}
	return spared, doomed
}

func (t *triage) update(now time.Duration, p process, before map[int]leftover) leftover {
	l, isKnown := before[p.pid]
	if !isKnown {
		l = leftover{process: p, neededAt: t.known[p.parent].neededAt}
		if before != nil {
			l.activeAt = now
		}
	}
	if p.isRunning || p.read != l.read || p.written != l.written || p.ticks != l.ticks {
		l.activeAt = now
	}
	l.process = p
	hasClosedInput := p.read >= muchData && !p.hasEndlessInput && (now-l.activeAt < idleGrace || t.anyFromPEs(p.outputs))
	if l.isFilter = !t.isPE(p.pid) && (t.anyFromPEs(p.inputs) || t.known[p.parent].isFilter || hasClosedInput); l.isFilter {
		t.activeAt = max(t.activeAt, l.activeAt)
	}
	return l
}

func (t *triage) anyFromPEs(files []fileID) bool {
	return slices.ContainsFunc(files, func(id fileID) bool { return t.pipes[id] })
}
