package network

import (
	"cmp"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime"
	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/wait"
)

const (
	// For this long after it had work, the progress thread sleeps behind the scheduler's back and keeps its P.
	// Handing that back and forth would wake two more of the runtime's threads each time, on cores that PEs are using.
	dozeTime  = 2 * time.Millisecond
	checkTime = time.Second
)

// The progress thread serves the links while the program does not. See attendance.
type progress struct {
	watchFD int // an epoll of the links and the pacer's timer
	linksFD int
	stopped chan struct{}
}

// Holding implements wait.Mover.
func (n *Network) Holding() bool {
	return n.anyUnsent.Load() || slices.ContainsFunc(n.knownPeers(), func(p *peer) bool { return p.stateIs(dialing) || p.stateIs(opening) || p.isTransferring() })
}

// serve applies what has come, and reports whether anything had. A caller that is spinning will call again at once.
func (n *Network) serve(isSpinning bool) (traffic bool) {
	var room [16]int32
	ready, traffic := n.Carrier.Ready(borrow.Hide(room[:])[:0], isSpinning)
	for _, rank := range ready {
		p := n.peer(int(rank))
		p.mu.Lock()
		traffic = p.receive() || traffic
		p.mu.Unlock()
	}
	if traffic {
		n.ringOwnDoorbell()
	}
	return traffic
}

func (n *Network) ringOwnDoorbell() {
	atom.FullFence()
	n.job.PEInfo(n.pe.Rank()).Ring()
}

func (n *Network) flushAll() {
	var few [8]*peer
	n.lists.Lock()
	peers := append(few[:0], n.unsent...)
	n.unsent = n.unsent[:0]
	n.anyUnsent.Store(false)
	n.lists.Unlock()
	freed := false
	for _, p := range peers {
		p.mu.Lock()
		full := !p.hasRoom()
		p.inUnsent = false
		if !p.tryEmptyOutbox() { // its writer may need this very core to finish
			p.sendSoon()
		}
		p.flush()
		freed = freed || full && p.hasRoom()
		p.mu.Unlock()
	}
	if freed {
		n.ringOwnDoorbell()
	}
}

func (n *Network) startProgress() (err error) {
	if n.watchFD, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return os.NewSyscallError("epoll_create1", err)
	}
	if n.timerFD, err = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK); err != nil {
		return os.NewSyscallError("timerfd_create", err)
	}
	n.linksFD = n.Carrier.Arm()
	if err := cmp.Or(
		unix.EpollCtl(n.watchFD, unix.EPOLL_CTL_ADD, n.linksFD, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(n.linksFD)}),
		unix.EpollCtl(n.watchFD, unix.EPOLL_CTL_ADD, n.timerFD, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(n.timerFD)}),
	); err != nil {
		return os.NewSyscallError("epoll_ctl", err)
	}
	n.period, n.stopped = shortestPeriod, make(chan struct{})
	wait.Go(n.makeProgress)
	return nil
}

// closeProgress follows the thread's end. A PE that was left behind may still call, and must find no other file under these numbers.
func (n *Network) closeProgress() {
	n.pacing.Lock()
	defer n.pacing.Unlock()
	_, _ = unix.Close(n.watchFD), unix.Close(n.timerFD)
	n.watchFD, n.timerFD = -1, -1
}

func (n *Network) makeProgress() {
	defer close(n.stopped)
	// It is not locked to a thread, as each time that Go preempts it, two others would then have to run before it could.
	var thread sys.PromptThread
	defer thread.Release()
	var events [2]unix.EpollEvent
	var spare goruntime.SpareP
	for nextCheck, worked := sys.Now()+checkTime, false; n.dialing.Err() == nil; {
		thread.Follow()
		if !n.threadIsOff.Load() {
			n.Carrier.Arm()
		}
		count := 0
		if worked && n.SpareP {
			count = goruntime.RawEpoll(n.watchFD, events[:], dozeTime)
		} else {
			count, _ = unix.EpollWait(n.watchFD, events[:], int(checkTime.Milliseconds())) // if interrupted, it only looks again sooner
		}
		for _, event := range events[:max(count, 0)] {
			switch {
			case int(event.Fd) != n.linksFD:
				n.tick()
			case !n.serve(false):
				sys.Yield() // a fabric that cannot send yet must be polled, and the peer that it waits for may need this core
			}
		}
		if worked = count > 0; worked && n.SpareP {
			spare.Keep(wait.Goroutines())
		}
		if sys.Now() > nextCheck {
			n.checkLinks()
			nextCheck = sys.Now() + checkTime
		}
	}
}

func (n *Network) checkLinks() {
	for _, p := range n.knownPeers() {
		p.mu.Lock()
		if p.state == linked {
			if err := p.link.Check(); err != nil {
				p.lose(err)
			}
		}
		p.mu.Unlock()
	}
}
