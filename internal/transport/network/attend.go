package network

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/wait"
)

// A program whose blocking calls have followed each other so often, with no gap, is trusted to make another soon.
const trustedCalls = 16

// A blocked call polls the links itself, which is twice as fast as being woken. The progress thread is
// taken off them meanwhile, or every packet would wake it, and is put back when the call ends.
//
// Between calls that follow each other closely, it would still be woken for what the next is about to
// take. So it then stays off, until the pacer's timer. The pacer's lock guards all this.
type attendance struct {
	threadIsOff atomic.Bool
	offOnTrust  bool // and no call is polling
	calls       int
	lastCall    time.Duration
}

// Attend implements wait.Poller. It also starts each of the network's own calls that block.
func (n *Network) Attend() {
	n.pacing.Lock()
	defer n.pacing.Unlock()
	now := sys.Now()
	n.endBurst(now)
	if now-n.lastCall > burstGap {
		n.calls /= 2 // a single gap may be an interruption
		if n.calls < trustedCalls && n.prompt < trustedAfter {
			n.period = shortestPeriod
		}
	}
	if now > n.noTrustUntil {
		n.calls = min(n.calls+1, 3*trustedCalls)
	}
	n.lastCall, n.offOnTrust = now, false
	if n.calls >= trustedCalls {
		n.period = max(n.period, trustedCalls*shortestPeriod)
		n.takeThreadOff(true)
		n.arm()
	}
}

// flushForCall is flush in a call that blocks. The time that it takes is no gap between calls.
func (p *peer) flushForCall() {
	p.flush()
	p.n.pacing.Lock()
	defer p.n.pacing.Unlock()
	p.n.lastCall = sys.Now()
}

// Poll implements wait.Poller.
func (n *Network) Poll(goesOn bool) (traffic bool) {
	if n.anyUnsent.Load() {
		n.flushAll()
	}
	if goesOn && !n.threadIsOff.Load() {
		n.pacing.Lock()
		n.takeThreadOff(true)
		n.pacing.Unlock()
	}
	return n.serve(goesOn)
}

// Advance implements wait.Mover.
func (n *Network) Advance(wait.Kind) bool { return n.Poll(false) }

// Leave implements wait.Poller.
func (n *Network) Leave(forLong bool) (handedBack bool) {
	n.pacing.Lock()
	defer n.pacing.Unlock()
	n.lastCall = sys.Now()
	if forLong || n.calls < trustedCalls {
		n.takeThreadOff(false)
		return true
	}
	n.offOnTrust = true
	if n.due-n.lastCall < n.lasts/2 && !n.anyUnsent.Load() { // to put the timer off costs a tenth of what it does to let it wake the thread
		n.armed.Store(false)
	}
	n.arm()
	return false
}

func (n *Network) takeThreadOff(off bool) {
	n.offOnTrust = false
	if n.threadIsOff.Load() == off {
		return
	}
	event := unix.EpollEvent{Fd: int32(n.linksFD)}
	n.threadIsOff.Store(off)
	if !off {
		n.Carrier.Arm() // or the thread would be woken only to do that
		event.Events = unix.EPOLLIN
	}
	_ = unix.EpollCtl(n.watchFD, unix.EPOLL_CTL_MOD, n.linksFD, &event) // fails only once the network is closed
}
