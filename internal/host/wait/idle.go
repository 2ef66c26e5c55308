package wait

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/atom"
)

// A PE tells package hang that it waits, and whether it gets anywhere meanwhile.
// One thread may wait for good while others work, so processor time that the
// waits do not account for counts as progress.
const (
	noteEvery = 200 * time.Millisecond
	// These are generous guesses at what cannot be timed: a sleep's time in the
	// kernel, the network's thread taking over from a sleeper, and a test that fails.
	sleepCost    = 30 * time.Microsecond
	takeoverCost = 500 * time.Microsecond
	pollCost     = 200 * time.Nanosecond
	// A PE is idle below one part in so many of a core. Where PEs outnumber cores, one that computes gets little more.
	idleShare        = 10
	idleShareCrowded = 50
	// What an idle PE leaves of that share covers a later burst, as of a garbage collector, up to this.
	longestBurst = 50 * time.Millisecond
)

type idleness struct {
	lastNote      atomic.Int64
	processorTime atomic.Int64 // of the process, at the last note
	ownTime       atomic.Int64 // that waits have taken since, and what was left to spare then
}

func (pe *Waiter) noteSleep(awake time.Duration) {
	if pe.progress != nil {
		awake += takeoverCost
	}
	pe.ownTime.Add(int64(awake + sleepCost))
}

func (pe *Waiter) noteProgress() {
	progress := &pe.job.PEInfo(pe.rank).Progress
	atom.StoreRelease32(progress, progress.Load()+1) // a lost count does no harm
}

func (pe *Waiter) noteWaiting(t time.Duration) {
	last := pe.lastNote.Load()
	if t < time.Duration(last)+noteEvery || !pe.lastNote.CompareAndSwap(last, int64(t)) {
		return
	}
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // fails only for a bad clock
	share := int64(idleShare)
	if pe.job.Crowded() {
		share = idleShareCrowded
	}
	work := used.Nano() - pe.processorTime.Swap(used.Nano()) - pe.ownTime.Swap(0)
	if spare := min(int64(t)-last, int64(time.Second))/share - work; spare < 0 {
		pe.noteProgress()
	} else {
		pe.ownTime.Add(min(spare, int64(longestBurst)))
	}
	pe.job.PEInfo(pe.rank).Waiting.Add(1)
	if pe.hooks.Waiting != nil {
		pe.hooks.Waiting()
	}
}
