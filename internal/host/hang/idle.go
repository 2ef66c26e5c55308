package hang

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/host/job"
)

// A PE tells a Watch that it waits, and whether it gets anywhere meanwhile.
// One thread may wait for good while others work, so processor time that the
// waits do not account for counts as progress.
const (
	noteEvery = 200 * time.Millisecond
	// A PE is idle below one part in so many of a core. Where PEs outnumber cores, one that computes gets little more.
	idleShare        = 10
	idleShareCrowded = 50
	// What an idle PE leaves of that share covers a later burst, as of a garbage collector, up to this.
	longestBurst = 50 * time.Millisecond
)

func idleShareOf(j *job.Job) int64 {
	if j.Crowded() {
		return idleShareCrowded
	}
	return idleShare
}

type idleness struct {
	lastNote      atomic.Int64
	processorTime atomic.Int64 // of the process, at the last note
	ownTime       atomic.Int64 // that waits have taken since, and what was left to spare then
}

// NoteCost counts processor time that a wait has taken.
func (r *Reporter) NoteCost(d time.Duration) { r.ownTime.Add(int64(d)) }

// NoteProgress follows the end of a wait.
func (r *Reporter) NoteProgress() {
	atom.StoreRelease32(&r.info.Progress, r.info.Progress.Load()+1) // a lost count does no harm
}

// NoteWaiting says that a call is blocked at time t. It reports false if that was said only just now.
func (r *Reporter) NoteWaiting(t time.Duration) bool {
	last := r.lastNote.Load()
	if t < time.Duration(last)+noteEvery || !r.lastNote.CompareAndSwap(last, int64(t)) {
		return false
	}
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // fails only for a bad clock
	work := used.Nano() - r.processorTime.Swap(used.Nano()) - r.ownTime.Swap(0)
	if spare := min(int64(t)-last, int64(time.Second))/idleShareOf(r.job) - work; spare < 0 {
		r.NoteProgress()
	} else {
		r.ownTime.Add(min(spare, int64(longestBurst)))
	}
	r.info.Waiting.Add(1)
	return true
}
