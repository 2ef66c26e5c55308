package wait

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

// Hooks are what differs between the places that a PE can run in.
type Hooks struct {
	// Leave takes the calling goroutine out of a job that has ended. It does not return.
	Leave func(job.Ending)
	// Alone reports whether the caller is all that the PE has, or can come to have, running.
	// It is nil for Go, where a pending time.AfterFunc shows nowhere.
	Alone func() bool
	// Waiting, if set, is called now and then while some call is blocked.
	Waiting func()
	// InGo says that the program is in Go: its lines can be named, and it defers its clean-ups.
	InGo bool
	// Yield and Sleep let other goroutines run meanwhile. They are nil unless the caller is a foreign thread.
	Yield func()
	Sleep func(word *atomic.Uint32, seen, channels uint32, timeout time.Duration)
}

type holding interface {
	// Holding reports whether some operation has yet to leave this PE.
	Holding() bool
}

func (pe *Waiter) isHolding() bool {
	return pe.progress != nil && pe.progress.Holding() || pe.holder != nil && pe.holder.Holding()
}

// Progress is a transport that needs the time of blocked calls.
type Progress interface {
	holding
	// Attend comes before a call's first Poll.
	Attend()
	// Poll does what is due, and reports whether anything came in. With goesOn, the
	// transport may count on the caller to go on polling, until it calls Leave.
	Poll(goesOn bool) (traffic bool)
	// Leave says that the caller stops polling: for long, or because its call returns. It reports whether the transport's own thread takes over.
	Leave(forLong bool) (handedBack bool)
	// Urge passes an urge on to other hosts, and reports false if they all share this one's job.Job.
	Urge(job.Urge) bool
}

// Drive has the PE's waits poll p. It must come before the first of them.
func (pe *Waiter) Drive(p Progress) { pe.progress = p }

// A Holder is a transport that keeps operations back on purpose.
type Holder interface {
	holding
	// Advance delivers some, and reports false if there were none.
	Advance() bool
}

// Prod has the PE's failing tests advance h. It must come before the first of them.
func (pe *Waiter) Prod(h Holder) {
	pe.holder, pe.pollMask = h, min(pe.pollMask, pollsPerYieldCrowded-1)
}

// A Waiter holds what the waits of one PE share.
type Waiter struct {
	job        *job.Job
	rank       int
	hooks      Hooks
	progress   Progress // nil on one host
	holder     Holder   // nil without chaos
	goroutines int      // in the process while only one uses the PE
	spinTurns  int
	pollMask   uint32 // one less than PollsPerYield

	spinsToSkip         *atomic.Uint32 // in the PE's PEInfo, where C reads it too
	asked               *atomic.Uint32 // likewise
	yieldPause          atomic.Int64
	noYieldsUntil       atomic.Int64
	lastMove, movePause atomic.Int64 // see noteYield
	sleepers            atomic.Int32
	failedPolls         atomic.Uint32
	partialSuccesses    atomic.Uint32
	lastFailures        atomic.Uint32
	failingSince        atomic.Int64
	nextPollShow        atomic.Int64
	origin              atomic.Pointer[callers.Stack] // see ActFor
	porter              atomic.Pointer[Porter]        // nil unless the program uses package dist
	idleness

	publishing sync.Mutex
	published  int  // waits whose call is shown in the PE's PEInfo
	rowsTaken  uint // on the PE's activity table, a bit for each
}

// NewWaiter returns the Waiter for one PE.
func NewWaiter(j *job.Job, rank int, hooks Hooks) *Waiter {
	others := Goroutines()
	if hooks.Yield == nil {
		others, hooks.Yield, hooks.Sleep = 1, yieldGoroutine, sys.Sleep
	}
	w := &Waiter{job: j, rank: rank, hooks: hooks, goroutines: others, spinTurns: spinTurns, spinsToSkip: &j.PEInfo(rank).SpinsToSkip}
	w.asked, w.pollMask = &j.PEInfo(rank).Asked, pollsPerYield-1
	w.lastNote.Store(int64(-noteEvery))
	if j.Crowded() {
		w.spinTurns, w.pollMask = 0, pollsPerYieldCrowded-1 // the peer probably needs this very core
	}
	return w
}

// End ends the job, unless it has ended already, and leaves it. A failure has a message.
func (pe *Waiter) End(status int, message string) {
	pe.job.End(job.Ending{Rank: pe.rank, Status: status, Message: message, OnPurpose: message == ""})
	pe.hooks.Leave(pe.job.AwaitEnding())
}

const (
	// A program gets this long to return from a clean-up to where it reports its error.
	longestHold = 10 * time.Second
	// What the PEs of other hosts are in cannot be seen, so they always get this long.
	holdForOtherHosts = 2 * time.Second
)

// HoldBack comes before a failure that other PEs have a part in. One of them
// may be in a deferred clean-up, on its way to return the error that is the
// real cause. That error then ends the job, and HoldBack does not return.
func (pe *Waiter) HoldBack(failure error) {
	if !pe.hooks.InGo {
		return
	}
	began := sys.Now()
	for ; sys.Now()-began < longestHold; time.Sleep(longestNap) {
		unseen := pe.progress != nil && pe.progress.Urge(job.Doomed) && sys.Now()-began < holdForOtherHosts
		if !unseen && !pe.job.AnyCleansUp(false) {
			break
		}
		pe.job.SetDoom(pe.Cite(failure))
		pe.job.Urge(job.Doomed)
		pe.LeaveIfEnded()
	}
}

// LeaveIfEnded does not return if the job has ended.
func (pe *Waiter) LeaveIfEnded() {
	if ending, ok := pe.job.Ending(); ok {
		pe.hooks.Leave(ending)
	}
}

// Alone reports whether the caller is all that the PE has running.
func (pe *Waiter) Alone() bool { return pe.hooks.Alone != nil && pe.hooks.Alone() }

// InGo reports whether the program is in Go.
func (pe *Waiter) InGo() bool { return pe.hooks.InGo }

// SpinTurns returns how often a wait calls atom.Relax before it yields.
func (pe *Waiter) SpinTurns() int { return pe.spinTurns }

func yieldGoroutine() {
	runtime.Gosched()
	sys.Yield()
}

// solitary reports whether no other goroutine could want the caller's P. Going
// through Go's scheduler then only wakes its threads, which other PEs pay for.
func (pe *Waiter) solitary() bool { return Goroutines() <= pe.goroutines }

func (pe *Waiter) yield() {
	if pe.solitary() {
		sys.Yield()
	} else {
		pe.hooks.Yield()
	}
}

func (pe *Waiter) publish(call string, change int) {
	pe.publishing.Lock()
	defer pe.publishing.Unlock()
	if pe.published += change; pe.published == 0 {
		pe.job.PEInfo(pe.rank).SetCall("")
	} else if change > 0 && pe.published == 1 { // a wait within a wait leaves the outer name
		pe.job.PEInfo(pe.rank).SetCall(call)
	}
}
