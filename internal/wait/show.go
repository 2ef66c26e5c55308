package wait

import (
	"math/bits"

	"github.com/farside/farside/internal/job"
)

// Due reports whether a wait that is about to sleep should call Show: once it
// has lasted a while, and then now and again, as what it sees may change.
func (w *Wait) Due() bool {
	if !w.pe.job.Supervised() {
		return false
	}
	t := now()
	return w.began != 0 && t-w.began >= yieldTime && t >= w.nextShow
}

// Show tells the launcher what the wait is for.
func (w *Wait) Show(detail string, m job.Meeting) {
	pe := w.pe
	w.nextShow = now() + CheckEvery/2
	a := job.Activity{Call: w.call, Line: pe.callerLine(), Detail: detail, Meeting: m}
	pe.publishing.Lock()
	defer pe.publishing.Unlock()
	if w.slot == 0 {
		free := bits.TrailingZeros(^(pe.slotsTaken | 1<<job.PollSlot))
		if free >= len(job.Board{}) {
			return
		}
		w.slot, pe.slotsTaken = free, pe.slotsTaken|1<<free
	}
	pe.post(w.slot, a)
}

func (w *Wait) hide() {
	w.pe.publishing.Lock()
	defer w.pe.publishing.Unlock()
	w.pe.post(w.slot, job.Activity{})
	w.pe.slotsTaken &^= 1 << w.slot
}

// showPoll tells the launcher of a test that has failed.
func (pe *Waiter) showPoll(call string, describe func() string) {
	a := job.Activity{Call: call, Line: pe.callerLine(), Detail: describe()}
	pe.publishing.Lock()
	defer pe.publishing.Unlock()
	pe.post(job.PollSlot, a)
}

func (pe *Waiter) post(slot int, a job.Activity) {
	if board, err := pe.job.OpenBoard(pe.rank); err == nil { // without one, a report still names the call
		board.Post(slot, a)
	}
}

func (pe *Waiter) callerLine() string {
	if pe.hooks.CallerLine == nil {
		return ""
	}
	return pe.hooks.CallerLine()
}
