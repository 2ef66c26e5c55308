package wait

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/cleanup"
	"github.com/farside/farside/internal/host/hang"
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
	// InGo says that the program is in Go, so that its lines can be named.
	InGo bool
	// Yield and Sleep let other goroutines run meanwhile. They are nil unless the caller is a foreign thread.
	Yield func()
	Sleep func(word *atomic.Uint32, seen uint32, timeout time.Duration)
}

// A Waiter holds what the waits of one PE share.
type Waiter struct {
	CleanUps cleanup.Tracker
	// WhileWaiting is the core's own Hooks.Waiting. It is set before the first wait.
	WhileWaiting func()

	job        *job.Job
	rank       int
	info       *job.PEInfo
	hooks      Hooks
	reporter   *hang.Reporter
	goroutines int // in the process while only one uses the PE
	spinTurns  int
	sleepCost  time.Duration
	runQueues  *job.RunQueues // nil where a plain yield will do

	movers    atomic.Pointer[[]Mover]
	poller    Poller // nil on one host
	hasPorter atomic.Bool

	yieldPause          atomic.Int64
	noYieldsUntil       atomic.Int64
	lastMove, movePause atomic.Int64 // see noteYield
	home                atomic.Pointer[sys.Home]
	lastRunQueue        atomic.Pointer[job.RunQueue]
	sleepers            atomic.Int32
	behind
	polling
}

// NewWaiter returns the Waiter for one PE.
func NewWaiter(j *job.Job, rank int, hooks Hooks) *Waiter {
	others := Goroutines()
	if hooks.Yield == nil {
		others, hooks.Yield, hooks.Sleep = 1, yieldGoroutine, sys.Sleep
	}
	w := &Waiter{
		CleanUps: cleanup.Tracker{Job: j, Rank: rank}, job: j, rank: rank, info: j.PEInfo(rank), hooks: hooks,
		reporter: hang.NewReporter(j, rank, hooks.InGo), goroutines: others, spinTurns: spinTurns, sleepCost: sleepCost,
		runQueues: j.RunQueues(),
	}
	w.movers.Store(new([]Mover))
	w.SetHome(sys.Home{})
	w.asked, w.pollMask = &w.info.Asked, pollsPerYield-1
	if j.Crowded() {
		w.spinTurns, w.pollMask = 0, pollsPerYieldCrowded-1 // the peer probably needs this very core
	}
	return w
}

// Alone reports whether the caller is all that the PE has running.
func (pe *Waiter) Alone() bool { return pe.hooks.Alone != nil && pe.hooks.Alone() }

// SpinTurns returns how often a wait calls atom.Relax before it yields.
func (pe *Waiter) SpinTurns() int { return pe.spinTurns }

// SpinTurnsNow is SpinTurns, or zero while a peer seems to share the PE's core.
func (pe *Waiter) SpinTurnsNow() int {
	if pe.info.SpinsToSkip.Load() > 0 {
		return 0
	}
	return pe.spinTurns
}

func yieldGoroutine() {
	runtime.Gosched()
	sys.Yield()
}

// solitary reports whether no other goroutine could want the caller's P. Going
// through Go's scheduler then only wakes its threads, which other PEs pay for.
func (pe *Waiter) solitary() bool { return Goroutines() <= pe.goroutines }

// yield reports true if it had to sleep, and another PE woke it.
func (pe *Waiter) yield() (wasWoken bool) {
	yield, sleep := pe.hooks.Yield, pe.hooks.Sleep
	if pe.solitary() {
		yield, sleep = sys.Yield, sys.Doze
	}
	if pe.runQueues != nil {
		return pe.handOver(yield, sleep)
	}
	yield()
	return false
}
