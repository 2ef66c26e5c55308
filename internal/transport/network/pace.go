package network

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/transport/carrier"
)

const (
	// Writes that follow each other within burstGap make a burst, of which so many go at once.
	burstGap    = 20 * time.Microsecond
	eagerWrites = 3
	// A program that has ended so many bursts in a row with a blocking call is trusted to go on that way.
	trustedAfter = 8
	// If trust has kept a program waiting for the timer, there is none for so many times as long.
	distrustFactor = 32
	// The timer's period grows while the program does not seem to wait for it. In a
	// virtual machine it takes 10 µs to set one that is due before the kernel's next tick.
	shortestPeriod, longestPeriod = 25 * time.Microsecond, 2500 * time.Microsecond
)

// A pacer decides when writes leave. To send one takes hundreds of times as long as to gather it,
// but the program may be about to watch its own memory for the answer, with no further call.
//
// So a burst's first writes go at once, and the rest are gathered. They leave when a batch is full or a call blocks. A timer is the last resort.
type pacer struct {
	timerFD int
	armed   atomic.Bool

	pacing       carrier.Mutex
	latest       time.Duration // when the last write, or the timer's flush, was done
	burst        int           // writes so far, but for those that bindings put in an outbox
	prompt       int           // bursts in a row that a blocking call ended
	period       time.Duration
	heldOnTrust  bool // a write that would have gone at once is waiting for a call
	noTrustUntil time.Duration
	due, lasts   time.Duration // when the timer was last set for, and for how long
}

// goesAtOnce takes note of a write, and reports whether it should be sent now. Then sent must follow.
func (n *Network) goesAtOnce() bool {
	n.pacing.Lock()
	defer n.pacing.Unlock()
	now := sys.Now()
	if n.burst > 0 && n.hasPaused(now) {
		n.distrust()
	}
	n.burst, n.latest = n.burst+1, now
	n.heldOnTrust = n.burst <= eagerWrites && n.prompt >= trustedAfter && now > n.noTrustUntil
	return n.burst <= eagerWrites && !n.heldOnTrust
}

func (n *Network) hasPaused(now time.Duration) bool {
	return now-n.latest > burstGap && !n.anyUnsent.Load()
}

// distrust follows a burst that no call ended.
func (p *pacer) distrust() {
	p.burst, p.prompt, p.period = 0, 0, shortestPeriod
	p.armed.Store(false) // so that it is set anew
}

func (p *pacer) sent() {
	p.pacing.Lock()
	defer p.pacing.Unlock()
	p.latest = sys.Now()
}

// endBurst is for a blocking call, which sends what is gathered.
func (n *Network) endBurst(now time.Duration) {
	n.heldOnTrust = false
	switch {
	case n.burst == 0:
	case n.hasPaused(now):
		n.distrust()
	default:
		n.burst, n.prompt = 0, n.prompt+1
	}
}

// setTimer has the progress thread call tick soon.
func (p *pacer) setTimer() {
	if !p.armed.Load() {
		p.pacing.Lock()
		defer p.pacing.Unlock()
		p.arm()
	}
}

func (p *pacer) arm() {
	if !p.armed.Load() {
		p.armed.Store(true)
		// It fails only once the network is closed.
		_ = unix.TimerfdSettime(p.timerFD, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(p.period))}, nil)
		p.due, p.lasts, p.period = sys.Now()+p.period, p.period, min(4*p.period, longestPeriod)
	}
}

func (n *Network) tick() {
	n.pacing.Lock()
	n.armed.Store(false)
	now := sys.Now()
	idle := now - max(n.lastCall, n.latest)
	heldOwn, heldOthers := n.heldOnTrust, n.offOnTrust.Swap(0) != 0 && n.threadIsOff.Load()
	n.heldOnTrust = false
	n.takeThreadOff(false) // a call that is still polling takes it off again
	n.pacing.Unlock()
	if idle > 4*burstGap && (heldOwn || heldOthers && n.servesLate()) {
		n.pacing.Lock()
		n.distrust()
		n.setCalls(0)
		n.noTrustUntil = now + distrustFactor*min(idle, longestPeriod)
		n.pacing.Unlock()
	}
	if n.anyUnsent.Load() {
		n.flushAll()
		n.sent()
	}
}
