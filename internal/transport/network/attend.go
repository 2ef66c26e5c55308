package network

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/wait"
)

// A program that has made so many blocking calls, and that no peer has needed between them, is trusted to go on that way.
const trustedCalls = 8

// A blocked call polls the links itself, which is twice as fast as being woken. The progress thread is
// taken off them meanwhile, or every packet would wake it, and is put back when the call ends.
//
// To put it back costs many round trips of a fabric. So it stays off between trusted calls,
// until the pacer's timer. The pacer's lock guards all this but the atomic words.
type attendance struct {
	threadIsOff atomic.Bool
	isTrusted   atomic.Bool
	offOnTrust  atomic.Uint32 // 1 if no call is polling either
	wasAsked    atomic.Uint32 // 1 if a request has been answered since the last call
	wasGiven    atomic.Uint32 // 1 if something has come that a PE may await without a call: a write, or a neighbour's message
	calls       int
	lastCall    time.Duration
}

// Attend implements wait.Poller. The network's own calls make it once they have sent, when they have nothing better to do.
func (n *Network) Attend() {
	now := sys.Now()
	n.pacing.Lock()
	defer n.pacing.Unlock()
	n.endBurst(now)
	calls := n.calls
	if now-n.lastCall > burstGap && n.wasNeeded() {
		calls /= 2 // a single gap may be an interruption
		if calls < trustedCalls && n.prompt < trustedAfter {
			n.period = shortestPeriod
		}
	}
	if now > n.noTrustUntil {
		calls = min(calls+1, 3*trustedCalls)
	}
	if n.pe.Waiter().WaitsBehind() { // that wait sleeps, and counts on the thread
		calls = 0
	}
	n.lastCall = now
	n.setCalls(calls)
	if calls >= trustedCalls {
		n.period = max(n.period, 2*trustedCalls*shortestPeriod)
		n.takeThreadOff(true)
		n.putTimerOff()
	}
}

// wasNeeded reports whether a request has come since the last call. It lets go of the pacer's lock meanwhile.
func (n *Network) wasNeeded() bool {
	if n.threadIsOff.Load() {
		n.pacing.Unlock()
		n.serve(false)
		n.pacing.Lock()
	}
	return n.wasAsked.Swap(0) != 0
}

// servesLate applies what came while nobody read the links, and reports whether that may have kept anyone waiting.
// A collective's message for this PE has not, as the PE has yet to ask for it.
func (n *Network) servesLate() bool {
	n.wasGiven.Store(0)
	return n.serve(false) && n.wasAsked.Load()|n.wasGiven.Load() != 0
}

func (a *attendance) setCalls(calls int) {
	a.calls = calls
	if a.isTrusted.Load() != (calls >= trustedCalls) {
		a.isTrusted.Store(calls >= trustedCalls)
	}
}

// putTimerOff leaves the timer armed. To set it later costs a tenth of what it does to let it wake the thread.
func (n *Network) putTimerOff() {
	if n.due-n.lastCall < n.lasts/2 && !n.anyUnsent.Load() {
		n.armed.Store(false)
	}
	n.arm()
}

// Poll implements wait.Poller.
func (n *Network) Poll(goesOn bool) (traffic bool) {
	if n.anyUnsent.Load() {
		n.flushAll()
	}
	if goesOn {
		atom.StoreRelease32(&n.offOnTrust, 0)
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
func (n *Network) Leave(how wait.Leaving) (handedBack bool) {
	atom.StoreRelease32(&n.wasAsked, 0)
	if how == wait.ReturnsSoon && n.isTrusted.Load() && n.armed.Load() { // the time of Attend will do for lastCall
		atom.StoreRelease32(&n.offOnTrust, 1)
		return false
	}
	n.pacing.Lock()
	defer n.pacing.Unlock()
	n.lastCall = sys.Now()
	if how == wait.Sleeps || n.calls < trustedCalls {
		n.takeThreadOff(false)
		return true
	}
	n.offOnTrust.Store(1)
	n.putTimerOff()
	return false
}

func (n *Network) takeThreadOff(off bool) {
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
