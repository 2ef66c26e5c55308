package wait

import (
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/sys"
)

const (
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

// A Bell is what wakes a sleeping call. The zero Bell is the PE's own doorbell.
type Bell struct {
	// Doorbell is another that the waker rings. If it finds that armed in a job that has porters, it rings the PEs' own too.
	Doorbell *atomic.Uint32
	// Anonymous says that the waker does not know who sleeps on Doorbell, and so rings no PE's own.
	Anonymous bool
	// Signal is for a waker in this process. Go parks and wakes goroutines so quickly that the call does not spin.
	Signal <-chan struct{}
}

// arm announces a sleep, and returns the futex for it.
func (w *Call) arm() (word *atomic.Uint32, seen uint32) {
	word = &w.pe.info.Doorbell
	switch {
	case w.Signal != nil:
		return nil, 0
	case w.Doorbell == nil:
	case w.pe.HasPorter() && !w.Anonymous:
		defer sys.Arm(w.Doorbell)
	default:
		word = w.Doorbell
	}
	return word, sys.Arm(word)
}

// sleep blocks for a while, or until the bell rings. It does not if isDue, once the sleep is announced, reports true.
func (w *Call) sleep(isDue func() bool) {
	w.stopPolling()
	word, seen := w.arm()
	if isDue() {
		return
	}
	if !w.isBehind && w.pe.advance(w.Kind) {
		w.rouse()
		w.moved, w.woke = sys.Now(), 0
		return
	}
	w.pe.handBack()
	w.block(word, seen)
	w.woke = sys.Now()
	if word != nil && word.Load() != seen {
		w.rouse()
	}
}

func (w *Call) block(word *atomic.Uint32, seen uint32) {
	nap := CheckEvery
	if w.Kind >= Memory || w.pe.sleepers.Load() >= maxThreadsAsleep || !w.isBehind && w.pe.missesFrames(word) {
		nap = min(max((sys.Now()-max(w.began, w.moved))/napShare, shortestNap), longestNap)
	}
	if w.Signal != nil {
		select {
		case <-w.Signal:
		case <-w.done():
		case <-time.After(nap):
		}
		return
	}
	switch sleepers := w.pe.sleepers.Add(1); {
	case sleepers > maxThreadsAsleep:
		time.Sleep(max(min(nap, longestNap), time.Duration(sleepers)*napPerSleeper))
	case sys.Now()-w.began < dozeTime && w.pe.solitary() && (!w.isBehind || w.pe.hasPsForAll()):
		sys.Doze(word, seen, min(nap, longestDoze))
	default:
		w.pe.hooks.Sleep(word, seen, nap)
	}
	w.pe.sleepers.Add(-1)
}
