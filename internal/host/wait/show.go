package wait

import (
	"math/bits"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

// showEvery keeps the cost of describing, which walks the stack and allocates, away from waits that soon end.
const showEvery = CheckEvery / 2

// Due reports whether a wait that is about to sleep should call Show: once it
// has lasted a while, and then now and again, as what it sees may change.
func (w *Wait) Due() bool {
	t := sys.Now()
	if w.began == 0 || t-w.began < showEvery || t < w.nextShow {
		return false
	}
	w.nextShow = t + showEvery
	return w.row != 0 || w.takeRow()
}

func (w *Wait) takeRow() bool {
	pe := w.pe
	pe.publishing.Lock()
	defer pe.publishing.Unlock()
	free := bits.TrailingZeros(^(pe.rowsTaken | 1<<job.PollRow))
	if free >= len(job.ActivityTable{}) {
		return false
	}
	w.row, w.line, pe.rowsTaken = free, pe.caller().Line(), pe.rowsTaken|1<<free
	return true
}

// Show says what the wait is for, in a hang report.
func (w *Wait) Show(detail string, m job.Meeting) {
	w.pe.publishing.Lock()
	defer w.pe.publishing.Unlock()
	w.pe.post(w.row, job.Activity{Call: w.call, Line: w.line, Detail: detail, Meeting: m})
}

func (w *Wait) hide() {
	w.pe.publishing.Lock()
	defer w.pe.publishing.Unlock()
	w.pe.post(w.row, job.Activity{})
	w.pe.rowsTaken &^= 1 << w.row
}

// showPoll is Show for a test that has failed.
func (pe *Waiter) showPoll(call string, describe func() string) {
	a := job.Activity{Call: call, Line: pe.caller().Line(), Detail: describe()}
	pe.publishing.Lock()
	defer pe.publishing.Unlock()
	pe.post(job.PollRow, a)
}

func (pe *Waiter) post(row int, a job.Activity) {
	if activityTable, err := pe.job.OpenActivityTable(pe.rank); err == nil { // without one, a report still names the call
		activityTable.Post(row, a)
	}
}

// ActFor gives the line to show for the waits of a goroutine that finishes a call on the program's behalf.
func (pe *Waiter) ActFor(caller callers.Stack) { pe.origin.Store(&caller) }

// Cite returns an error's message, with the line of the Go program that made the current call.
func (pe *Waiter) Cite(err error) string { return pe.caller().Cite(err.Error()) }

func (pe *Waiter) caller() callers.Stack {
	if !pe.hooks.InGo {
		return nil
	}
	if here, origin := callers.Here(), pe.origin.Load(); origin == nil || here.Line() != "" {
		return here
	}
	return *pe.origin.Load()
}
