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
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

const (
	// spinTurns lasts a few microseconds, which covers a peer on another core.
	spinTurns = 200
	// A transport is not served during the spin.
	spinTurnsPolling = 4
	// With a core of its own, a wait polls a transport for about a round trip, and then this often between yields.
	pollsBeforeYield, pollsPerTurn = 128, 16
	// A yield may give a whole time slice away, so a wait with no traffic for this long hands the transport back.
	pollingTime = 100 * time.Microsecond
	// A yield this slow ran something else. If the wait is then over, that was
	// probably the peer, on this very core.
	switchingYield = 1500 * time.Nanosecond
	// Waking from a futex takes up to 100 µs, so it is worth yielding for ten times that.
	yieldTime = time.Millisecond
	// A yield as slow as SlowYield gave a whole time slice to a process that computes. A
	// sleeper would have got its core back at once, so yields stop for a while.
	SlowYield  = 1500 * time.Microsecond
	YieldPause = 20 * time.Millisecond
	// The pause doubles up to this while that keeps happening.
	longestYieldPause = 16 * YieldPause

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
	// Those nap for at least this long for each of them, which bounds the time that they take together.
	napPerSleeper = 5 * time.Microsecond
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
	Transfer                // the network; this is a step of some call, and no sign of a hang or of progress
)

// A Wait is the state of one blocked call.
type Wait struct {
	pe                  *Waiter
	call                string
	kind                Kind
	turns               int // of spinning left
	polls               int
	pollsFirst, polling bool
	switched            bool // in the last yield

	began     time.Duration // zero until the spinning is over
	roused    time.Duration // when the yielding started
	nextCheck time.Duration // zero until the first sleep
	woke      time.Duration // from the last sleep
	carried   time.Duration // when the porter last kept it from sleeping
	nextShow  time.Duration
	line      string // of the caller, once it has been shown
	row       int    // on the PE's activity table, or zero
	stall     *stall
}

// Begin starts a wait. It costs nothing until the wait has to sleep.
func (pe *Waiter) Begin(call string, kind Kind) Wait {
	w := pe.BeginNear(call, kind)
	if pe.progress != nil {
		w.turns, w.pollsFirst = min(w.turns, spinTurnsPolling), true
	}
	return w
}

// BeginNear is Begin for a wait that only PEs of this host can end. It spins as if there were no other host.
func (pe *Waiter) BeginNear(call string, kind Kind) Wait {
	w := Wait{pe: pe, call: call, kind: kind}
	if skips := pe.spinsToSkip.Load(); skips > 0 {
		atom.StoreRelease32(pe.spinsToSkip, skips-1)
	} else {
		w.turns = pe.spinTurns
	}
	return w
}

// Spin lets a moment pass. It reports false once the caller should sleep instead.
func (w *Wait) Spin() bool {
	if w.pe.progress != nil && (w.pollsFirst && w.polls == 0 || w.turns == 0) {
		// Where traffic comes, more follows, and it is served fastest from here.
		if w.poll() {
			w.roused = sys.Now()
			return w.began == 0 || w.roused < max(w.nextCheck, w.began+CheckEvery)
		}
		if w.pe.spinTurns > 0 && w.turns == 0 && (w.polls < pollsBeforeYield || w.polls%pollsPerTurn != 0) {
			return true
		}
	}
	if w.turns > 0 {
		w.turns--
		atom.Relax()
		return true
	}
	return w.yield()
}

// poll serves the transport. At first, and again after traffic, it does so in place of the transport's own thread.
func (w *Wait) poll() (traffic bool) {
	if w.polls++; w.polls == 1 {
		w.pe.progress.Attend()
		w.polling = true
	}
	traffic = w.pe.progress.Poll(w.polling)
	if traffic {
		w.polling, w.polls = true, 1
	}
	return traffic
}

// yieldToTransport lets the transport's thread run, if it was woken on this core. The kernel
// might leave it waiting until its next tick, while the program watches its own memory.
func (pe *Waiter) yieldToTransport() {
	if before := sys.Now(); before > time.Duration(pe.noYieldsUntil.Load()) {
		sys.Yield()
		if after := sys.Now(); after-before > SlowYield {
			pe.pauseYields(after)
		}
	}
}

func (w *Wait) stopPolling() {
	if w.polling {
		w.polling = false
		w.pe.progress.Leave(true)
	}
}

func (w *Wait) yield() bool {
	w.carry()
	before := sys.Now()
	if w.began == 0 {
		w.began, w.roused = before, before
	}
	if before-w.roused > pollingTime {
		w.stopPolling()
	}
	if before-w.roused > yieldTime || before < time.Duration(w.pe.noYieldsUntil.Load()) {
		return false
	}
	w.pe.yield()
	after := sys.Now()
	w.switched = after-before > switchingYield
	if after-before > SlowYield {
		w.pe.pauseYields(after)
	}
	return true
}

func (pe *Waiter) pauseYields(now time.Duration) {
	pause := min(2*time.Duration(pe.yieldPause.Load()), longestYieldPause)
	if now > time.Duration(pe.noYieldsUntil.Load())+YieldPause || pause == 0 {
		pause = YieldPause
	}
	pe.yieldPause.Store(int64(pause))
	pe.noYieldsUntil.Store(int64(now + pause))
}

// Rouse has a sleeping wait yield again for a while. One update tends to bring
// more, and each that finds the wait asleep costs its sender a system call.
func (w *Wait) Rouse() {
	w.roused = max(w.roused, sys.Now()-yieldTime*9/10)
	w.polling, w.polls = w.pe.progress != nil, 1
}

// Sleep blocks for a while, or until word is woken on one of the channels. It
// does not return if the job has ended. Now and then it reports true, and the
// caller then looks for reasons of its own why the wait cannot end.
func (w *Wait) Sleep(word *atomic.Uint32, seen, channels uint32) (check bool) {
	nap := CheckEvery
	if w.kind >= Memory || w.pe.sleepers.Load() >= maxThreadsAsleep || w.pe.missesFrames(word) {
		nap = w.nap()
	}
	w.stopPolling()
	check = w.check()
	if w.carry() {
		w.Rouse()
		w.carried, w.woke = sys.Now(), 0
		return check
	}
	switch sleepers := w.pe.sleepers.Add(1); {
	case sleepers > maxThreadsAsleep:
		time.Sleep(max(min(nap, longestNap), time.Duration(sleepers)*napPerSleeper))
	case sys.Now()-w.began < dozeTime && w.pe.solitary():
		sys.Doze(word, seen, channels, min(nap, longestDoze))
	default:
		w.pe.hooks.Sleep(word, seen, channels, nap)
	}
	w.pe.sleepers.Add(-1)
	w.woke = sys.Now()
	return check
}

func (w *Wait) nap() time.Duration {
	return min(max((sys.Now()-max(w.began, w.carried))/napShare, shortestNap), longestNap)
}

// Pause is Sleep for a caller that blocks by other means. It returns how long that may do so before it calls again.
func (w *Wait) Pause() time.Duration {
	w.check()
	if !w.pe.HasPorter() {
		return CheckEvery
	}
	if w.carry() {
		w.carried = sys.Now()
	}
	return w.nap()
}

// check follows each time that a wait has found that it must go on.
func (w *Wait) check() (check bool) {
	t := sys.Now()
	if w.nextCheck == 0 {
		if w.began == 0 {
			w.began = t
		}
		w.nextCheck = t + CheckEvery
		w.pe.publish(w.call, 1)
	}
	w.pe.LeaveIfEnded()
	if w.woke != 0 {
		w.pe.noteSleep(t - w.woke)
	}
	if t < w.nextCheck {
		return false
	}
	w.nextCheck = t + CheckEvery
	if w.kind != Transfer {
		w.pe.noteWaiting(t)
	}
	if t-w.began > patience {
		w.checkHopeless()
	}
	return true
}

// Lasted returns how long the wait has gone on.
func (w *Wait) Lasted() time.Duration { return sys.Now() - w.began }

// End finishes the wait.
func (w *Wait) End() {
	if w.polling {
		w.polling = false
		if handedBack := w.pe.progress.Leave(false); handedBack && w.pe.spinTurns > 0 {
			w.pe.yieldToTransport()
		}
	}
	if w.began != 0 && w.kind != Transfer {
		w.pe.noteProgress()
	}
	if w.nextCheck != 0 || w.row != 0 {
		w.endSleep()
	} else if w.began != 0 && w.pe.spinTurns > 0 {
		w.pe.noteYield(w.switched)
	}
}

func (w *Wait) endSleep() {
	if w.row != 0 {
		w.hide()
	}
	if w.nextCheck != 0 {
		w.setStalled(false)
		w.pe.publish(w.call, -1)
	}
}

// Fail ends the job because this wait cannot end.
func (w *Wait) Fail(format string, args ...any) {
	fault := job.Faultf(w.pe.rank, w.call, format, args...)
	if w.kind != Transfer { // which may be a step of the very clean-up that it would wait for
		w.pe.HoldBack(fault)
	}
	w.pe.End(1, w.pe.Cite(fault))
}
