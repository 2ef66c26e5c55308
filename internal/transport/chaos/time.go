package chaos

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/sys"
)

// lengths describes one kind of delay.
type lengths struct {
	usual, rare time.Duration
	free        int // how many a PE gets whatever they cost
}

var (
	// A pause holds up a call. It is about as long as a sleeping PE needs to wake.
	pauseLengths = lengths{usual: 30 * time.Microsecond, rare: 500 * time.Microsecond, free: 200}
	// The courier's delay holds up only a PE that depends on a sender which makes no call.
	courierLengths = lengths{usual: 2 * time.Millisecond, rare: 20 * time.Millisecond, free: 16}
	// A frame's delay lets other frames pass it, and the rare one a whole exchange among several PEs.
	frameLengths = lengths{usual: 100 * time.Microsecond, rare: 4 * time.Millisecond, free: 2000}
)

const (
	rareOneIn = 16
	maxCredit = 20 * time.Millisecond
	// Without credit, a pause still lets a PE that spins on another core look.
	shortPauseTurns = 8
	shortestDelay   = 20 * time.Microsecond
)

// An allowance rations delays. Even if the PEs take turns, and each waits out
// the delays of all others, those then make up at most half of the job's time.
type allowance struct {
	lengths
	share   time.Duration // credit grows by one part in so many of the time that passes
	random  *rand.PCG
	credit  time.Duration
	updated time.Time
}

func newAllowance(l lengths, pes int, random *rand.PCG) allowance {
	return allowance{lengths: l, share: 2 * time.Duration(pes), random: random, updated: time.Now()}
}

// next returns the length of the next delay, or zero if there is no credit.
func (a *allowance) next() time.Duration {
	now := time.Now()
	a.credit, a.updated = min(a.credit+now.Sub(a.updated)/a.share, maxCredit), now
	switch {
	case a.free == 0 && a.credit < 0:
		return 0
	case a.random.Uint64()%rareOneIn == 0:
		return a.rare
	}
	return a.usual
}

func (a *allowance) charge(spent time.Duration) {
	if a.free > 0 {
		a.free--
	} else {
		a.credit -= min(spent, 10*a.rare) // the process may have been stopped
	}
}

// sleep is finer than Go's timers, which round up to a millisecond.
func sleep(d time.Duration) { sys.Sleep(&neverWoken, 0, d) }

var neverWoken atomic.Uint32

// pause lets the other PEs see what has arrived so far. It unlocks meanwhile.
func (t *Transport) pause() {
	length := t.pauses.next()
	if length == 0 {
		for range shortPauseTurns {
			atom.Relax()
		}
		return
	}
	began := time.Now()
	t.mu.Unlock()
	runtime.Gosched() // the other PEs may be goroutines
	sleep(length)
	t.mu.Lock()
	t.pauses.charge(time.Since(began))
}

// DrawForFrame implements core.Chaos.
func (t *Transport) DrawForFrame() (delay time.Duration, random uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	a := &t.frameDelays
	delay = time.Duration(a.random.Uint64() % uint64(a.next()+1))
	a.charge(delay)
	return delay, a.random.Uint64()
}

// A courier delivers what the PE's own calls do not.
type courier struct {
	delays        allowance
	calls, closed chan struct{}
	timer         *time.Timer
}

func newCourier(delays allowance) courier {
	return courier{delays, make(chan struct{}, 1), make(chan struct{}), time.NewTimer(0)}
}

func (c *courier) call() {
	select {
	case c.calls <- struct{}{}:
	default:
	}
}

// Close ends the courier, for a PE that is not a whole process. What is still held is dropped.
func (t *Transport) Close() { close(t.courier.closed) }

func (t *Transport) runCourier() {
	for {
		select {
		case <-t.courier.closed:
			return
		case <-t.courier.calls:
		}
		for t.deliverLate() {
		}
	}
}

// deliverLate delivers a wave, unless the PE does so within a delay. It reports whether more is held.
func (t *Transport) deliverLate() bool {
	t.mu.Lock()
	front := t.front
	t.mu.Unlock()
	began, delay := time.Now(), t.courier.delays.next()
	if delay == 0 {
		sleep(shortestDelay)
	}
	t.courier.timer.Reset(delay)
	select {
	case <-t.courier.closed:
		return false
	case <-t.courier.timer.C:
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.front == front && t.held > 0 {
		t.deliverWave()
		if delay > 0 {
			t.courier.delays.charge(time.Since(began))
		}
	}
	return t.held > 0
}
