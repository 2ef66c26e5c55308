// Package wait paces a PE's blocked calls, and ends the job when one of them
// can be shown never to return.
//
// A wait spins, then yields its core, then sleeps on a futex:
//
//	w := waiter.Begin(call, kind)
//	for !ready() {
//		if !w.Spin() {
//			// announce the sleep, check ready once more, then
//			w.Sleep(word, seen, channels)
//		}
//	}
//	w.End()
package wait

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/job"
	"github.com/farside/farside/internal/mem"
)

const (
	// spinTurns lasts a few microseconds, which covers a peer on another core.
	spinTurns = 200
	// A transport is not served during the spin.
	spinTurnsPolling = 20
	// With a core of its own, a wait polls a transport this often between yields.
	pollsPerTurn = 16
	// A yield this slow ran something else. If the wait is then over, that was
	// probably the peer, on this very core, and the next waits do not spin.
	switchingYield = 1500 * time.Nanosecond
	spinPause      = 128
	// Waking from a futex takes up to 100 µs, so it is worth yielding for ten times that.
	yieldTime = time.Millisecond
	// A yield as slow as SlowYield gave a whole time slice to a process that computes. A
	// sleeper would have got its core back at once, so yields stop for a while.
	SlowYield  = 1500 * time.Microsecond
	YieldPause = 20 * time.Millisecond

	// Plain stores wake nobody, so a wait on memory looks again after a share
	// of the time that it has waited, within these bounds.
	shortestNap = 50 * time.Microsecond
	longestNap  = 20 * time.Millisecond
	napShare    = 8
	// CheckEvery is how often other waits, which are woken, look up to see whether the job lives.
	CheckEvery = 100 * time.Millisecond

	// For this long a solitary wait sleeps behind the scheduler's back, in short spells.
	dozeTime    = 100 * time.Millisecond
	longestDoze = 10 * time.Millisecond

	// Each futex sleep holds a thread. Further goroutines use Go's timers.
	maxThreadsAsleep = 32
)

// A Kind says what can end a wait.
type Kind uint8

// The kinds of wait.
const (
	Collective  Kind = iota // the other members arriving
	Final                   // the same, in a PE that promises to do nothing more
	Lock                    // the holder unlocking
	Memory                  // any store to this PE's memory
	Cancellable             // that, or something outside the job
)

// Hooks are what differs between the places that a PE can run in.
type Hooks struct {
	// Leave takes the calling goroutine out of a job that has ended. It does not return.
	Leave func(job.Ending)
	// Alone reports whether the caller is all that the PE has running.
	Alone func() bool
	// CallerLine names the program's line that made the current call. It may be nil.
	CallerLine func() string
	// Yield and Sleep let other goroutines run meanwhile. They are nil unless the caller is a foreign thread.
	Yield func()
	Sleep func(word *atomic.Uint32, seen, channels uint32, timeout time.Duration)
}

// Progress is a transport that needs the time of blocked calls.
type Progress interface {
	// Poll does what is due, and reports whether anything came in.
	Poll() (traffic bool)
	// Sleeping is told 1 when a call stops polling to sleep, and -1 when it wakes.
	Sleeping(change int32)
	// Busy reports whether something has yet to leave this PE.
	Busy() bool
}

// Drive has the PE's waits poll p. It must come before the first of them.
func (pe *Waiter) Drive(p Progress) {
	pe.progress, pe.spinTurns = p, min(pe.spinTurns, spinTurnsPolling)
}

// A Holder is a transport that keeps operations back on purpose.
type Holder interface {
	// Holding reports whether it has any.
	Holding() bool
	// Advance delivers some, and reports false if there were none.
	Advance() bool
}

// Prod has the PE's failing tests advance h. It must come before the first of them.
func (pe *Waiter) Prod(h Holder) { pe.holder = h }

// A Waiter holds what the waits of one PE share.
type Waiter struct {
	job        *job.Job
	rank       int
	hooks      Hooks
	progress   Progress // nil on one host
	holder     Holder   // nil without chaos
	goroutines int      // in the process while only one uses the PE
	spinTurns  int

	spinsToSkip   *atomic.Uint32 // in the PE's record, where C reads it too
	asked         *atomic.Uint32 // likewise
	noYieldsUntil atomic.Int64
	threadsAsleep atomic.Int32
	failedPolls   atomic.Uint32
	failingSince  atomic.Int64
	nextPollShow  atomic.Int64

	publishing sync.Mutex
	published  int  // waits whose call is shown in the PE's record
	slotsTaken uint // on the PE's board, a bit for each
}

// NewWaiter returns the Waiter for one PE.
func NewWaiter(j *job.Job, rank int, hooks Hooks) *Waiter {
	goroutines := Goroutines()
	if hooks.Yield == nil {
		goroutines, hooks.Yield, hooks.Sleep = 1, yieldGoroutine, mem.Sleep
	}
	w := &Waiter{job: j, rank: rank, hooks: hooks, goroutines: goroutines, spinTurns: spinTurns, spinsToSkip: &j.Record(rank).SpinsToSkip}
	w.asked = &j.Record(rank).Asked
	if j.Crowded() {
		w.spinTurns = 0 // the peer probably needs this very core
	}
	return w
}

// End ends the job, unless it has ended already, and leaves it.
func (pe *Waiter) End(status int, message string) {
	pe.job.End(job.Ending{Rank: pe.rank, Status: status, Message: message})
	pe.hooks.Leave(pe.job.AwaitEnding())
}

// LeaveIfEnded does not return if the job has ended.
func (pe *Waiter) LeaveIfEnded() {
	if ending, ok := pe.job.Ending(); ok {
		pe.hooks.Leave(ending)
	}
}

// Alone reports whether the caller is all that the PE has running.
func (pe *Waiter) Alone() bool { return pe.hooks.Alone() }

// SpinTurns returns how often a wait calls mem.Relax before it yields.
func (pe *Waiter) SpinTurns() int { return pe.spinTurns }

// A Wait is the state of one blocked call.
type Wait struct {
	pe       *Waiter
	call     string
	kind     Kind
	turns    int // of spinning left
	polls    int
	spun     bool
	yields   int
	switched bool // in the last yield

	began     time.Duration // zero until the spinning is over
	roused    time.Duration // when the yielding started
	nextCheck time.Duration // zero until the first sleep
	nextShow  time.Duration
	slot      int // on the PE's board, or zero
	stall     *stall
}

// Begin starts a wait. It costs nothing until the wait has to sleep.
func (pe *Waiter) Begin(call string, kind Kind) Wait {
	w := Wait{pe: pe, call: call, kind: kind}
	if skips := pe.spinsToSkip.Load(); skips > 0 {
		mem.StoreRelease32(pe.spinsToSkip, skips-1)
	} else {
		w.turns, w.spun = pe.spinTurns, pe.spinTurns > 0
	}
	return w
}

var epoch = time.Now()

func now() time.Duration { return time.Since(epoch) }

// Spin lets a moment pass. It reports false once the caller should sleep instead.
func (w *Wait) Spin() bool {
	if w.pe.progress != nil && (w.polls == 0 || w.turns == 0) {
		// Where traffic comes, more follows, and it is served fastest from here.
		if w.polls++; w.pe.progress.Poll() {
			w.roused = now()
			return true
		}
		if w.spun && w.turns == 0 && w.nextCheck == 0 && w.polls%pollsPerTurn != 0 {
			return true
		}
	}
	if w.turns > 0 {
		w.turns--
		mem.Relax()
		return true
	}
	return w.yield()
}

func (w *Wait) yield() bool {
	before := now()
	if w.began == 0 {
		w.began, w.roused = before, before
	}
	if before-w.roused > yieldTime || before < time.Duration(w.pe.noYieldsUntil.Load()) {
		return false
	}
	w.pe.yield()
	after := now()
	w.yields, w.switched = w.yields+1, after-before > switchingYield
	if after-before > SlowYield {
		w.pe.noYieldsUntil.Store(int64(after + YieldPause))
	}
	return true
}

// Rouse has a sleeping wait yield again for a while. One update tends to bring
// more, and each that finds the wait asleep costs its sender a system call.
func (w *Wait) Rouse() { w.roused = max(w.roused, now()-yieldTime*9/10) }

func yieldGoroutine() {
	runtime.Gosched()
	mem.Yield()
}

// solitary reports whether no other goroutine could want the caller's P. Going
// through Go's scheduler then only wakes its threads, which other PEs pay for.
func (pe *Waiter) solitary() bool { return Goroutines() <= pe.goroutines }

func (pe *Waiter) yield() {
	if pe.solitary() {
		mem.Yield()
	} else {
		pe.hooks.Yield()
	}
}

// Sleep blocks for a while, or until word is woken on one of the channels. It
// does not return if the job has ended. Now and then it reports true, and the
// caller then looks for reasons of its own why the wait cannot end.
func (w *Wait) Sleep(word *atomic.Uint32, seen, channels uint32) (check bool) {
	nap := CheckEvery
	if w.kind >= Memory || w.pe.threadsAsleep.Load() >= maxThreadsAsleep {
		nap = min(max((now()-w.began)/napShare, shortestNap), longestNap)
	}
	return w.sleep(word, seen, channels, nap)
}

func (w *Wait) sleep(word *atomic.Uint32, seen, channels uint32, nap time.Duration) (check bool) {
	check = w.Check()
	if p := w.pe.progress; p != nil {
		p.Sleeping(1)
		defer p.Sleeping(-1)
	}
	if w.pe.threadsAsleep.Add(1) > maxThreadsAsleep {
		w.pe.threadsAsleep.Add(-1)
		time.Sleep(min(nap, longestNap))
		return check
	}
	if now()-w.began < dozeTime && w.pe.solitary() {
		mem.Doze(word, seen, channels, min(nap, longestDoze))
	} else {
		w.pe.hooks.Sleep(word, seen, channels, nap)
	}
	w.pe.threadsAsleep.Add(-1)
	return check
}

// Pause is Spin and Sleep for a caller that must ask another host whether it
// may go on. It has seen no change for so long, and expects none for atLeast.
func (w *Wait) Pause(unchanged, atLeast time.Duration) (check bool) {
	if unchanged < yieldTime && atLeast == 0 {
		w.pe.progress.Poll()
		w.pe.yield()
		return false
	}
	return w.sleep(new(atomic.Uint32), 0, mem.AllChannels, max(min(unchanged/napShare, longestNap), atLeast))
}

// Check is Sleep for a caller that blocks by other means, and calls it after
// each time that it found it must wait on.
func (w *Wait) Check() (check bool) {
	t := now()
	if w.nextCheck == 0 {
		if w.began == 0 {
			w.began = t
		}
		w.nextCheck = t + CheckEvery
		w.pe.publish(w.call, 1)
	}
	w.pe.LeaveIfEnded()
	if t < w.nextCheck {
		return false
	}
	w.nextCheck = t + CheckEvery
	if t-w.began > patience {
		w.checkHopeless()
	}
	return true
}

// End finishes the wait.
func (w *Wait) End() {
	if w.nextCheck != 0 || w.slot != 0 {
		w.endSleep()
	} else if w.spun && w.yields == 1 && w.switched {
		mem.StoreRelease32(w.pe.spinsToSkip, spinPause)
	}
}

func (w *Wait) endSleep() {
	if w.slot != 0 {
		w.hide()
	}
	if w.nextCheck != 0 {
		w.setStalled(false)
		w.pe.publish(w.call, -1)
	}
}

// Fail ends the job because this wait cannot end.
func (w *Wait) Fail(format string, args ...any) {
	w.pe.End(1, job.Faultf(w.pe.rank, w.call, format, args...).Error())
}

func (pe *Waiter) publish(call string, change int) {
	pe.publishing.Lock()
	defer pe.publishing.Unlock()
	if pe.published += change; pe.published == 0 {
		pe.job.Record(pe.rank).SetCall("")
	} else if change > 0 && pe.published == 1 { // a wait within a wait leaves the outer name
		pe.job.Record(pe.rank).SetCall(call)
	}
}
