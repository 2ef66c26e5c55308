package wait

import (
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/sys"
)

const (
	// spinTurns lasts a few microseconds, which covers a peer on another core.
	spinTurns = 200
	// With a core of its own, a wait polls a transport for about a round trip, and then this often between yields.
	pollsBeforeYield, pollsPerTurn = 128, 16
	// So many polls take a few microseconds at most.
	briefPolls = 12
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
)

// spin lets a moment pass. It reports false once the caller should sleep instead.
func (w *Call) spin() bool {
	if w.isBehind && w.turns == 0 {
		return w.pollBehind()
	}
	if w.pe.poller != nil && w.turns == 0 {
		// Where traffic comes, more follows, and it is served fastest from here.
		if w.poll() {
			if w.began == 0 {
				return true
			}
			w.roused = sys.Now()
			return w.roused < max(w.nextCheck, w.began+CheckEvery)
		}
		if w.hasCore && (w.polls < pollsBeforeYield || w.polls%pollsPerTurn != 0) {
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
func (w *Call) poll() (traffic bool) {
	if w.polls == 0 {
		w.polling = true
		if !w.HasAttended {
			w.pe.poller.Attend()
		}
	}
	w.polls, w.allPolls = w.polls+1, w.allPolls+1
	traffic = w.pe.poller.Poll(w.polling)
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

func (w *Call) stopPolling() {
	if w.polling {
		w.polling = false
		w.pe.poller.Leave(Sleeps)
	}
}

func (w *Call) yield() bool {
	w.pe.advance(w.Kind)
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
	wasWoken := w.pe.yield()
	after := sys.Now()
	w.switched = after-before > switchingYield
	if after-before > SlowYield && !wasWoken {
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

// rouse has a sleeping wait yield again for a while. One update tends to bring
// more, and each that finds the wait asleep costs its sender a system call.
func (w *Call) rouse() {
	w.roused = max(w.roused, sys.Now()-yieldTime*9/10)
	w.polling, w.polls = w.pe.poller != nil, 1
}
