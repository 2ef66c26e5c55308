package network

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/wait"
)

// A blocked call polls the links itself, which is twice as fast as being woken.
// The progress thread takes over while the program computes or sleeps. While
// calls poll it stays off the links, or every packet would wake it.
const (
	standbyTime = 2 * time.Millisecond
	// gatherTime is how long a batch may grow while the program makes no blocking call.
	gatherTime = 200 * time.Microsecond
	checkTime  = time.Second
)

type threadMode uint32

const (
	active   threadMode = iota // it will look again soon
	standing                   // by, while calls poll
	parked                     // on the links, with no timer to speak of
)

type progress struct {
	polls    atomic.Uint32 // by blocked calls
	sleepers atomic.Int32
	mode     atomic.Uint32
	wakeFD   int // an eventfd that wakes the thread
	stopped  chan struct{}
}

// Poll implements wait.Progress.
func (n *Network) Poll() (traffic bool) {
	atom.StoreRelease32(&n.polls, n.polls.Load()+1)
	n.wakeIfParked()
	return n.serve()
}

// Sleeping implements wait.Progress.
func (n *Network) Sleeping(change int32) {
	if n.sleepers.Add(change); change > 0 {
		n.flushAll()
		n.wakeFrom(standing)
	}
}

// Holding implements wait.Progress.
func (n *Network) Holding() bool {
	return n.anyUnsent.Load() || slices.ContainsFunc(n.knownPeers(), func(p *peer) bool { return p.stateIs(dialing) || p.stateIs(opening) })
}

func (n *Network) wakeIfParked() { n.wakeFrom(parked) }

func (n *Network) wakeFrom(mode threadMode) {
	if n.mode.Load() == uint32(mode) && n.mode.CompareAndSwap(uint32(mode), uint32(active)) {
		n.wake()
	}
}

func (n *Network) wake() {
	one := uint64(1)
	_, _ = unix.Write(n.wakeFD, mem.BytesOf(&one)) // fails only if the thread has more wake-ups than it can count
}

var readyLists = sync.Pool{New: func() any { return new([16]int32) }}

// serve sends what waits and applies what has come, and reports whether anything had.
func (n *Network) serve() bool {
	n.flushAll()
	list := readyLists.Get().(*[16]int32)
	ready := n.Carrier.Ready(list[:0])
	for _, rank := range ready {
		n.receive(n.peer(int(rank)))
	}
	readyLists.Put(list)
	if len(ready) > 0 {
		n.ringOwnDoorbell()
	}
	return len(ready) > 0
}

func (n *Network) ringOwnDoorbell() {
	atom.FullFence()
	n.job.PEInfo(n.pe.Rank()).Ring()
}

func (n *Network) flushAll() {
	n.emptyOutbox()
	if !n.anyUnsent.Load() {
		return
	}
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
		p.flush()
		freed = freed || full && p.hasRoom()
		p.mu.Unlock()
	}
	if freed {
		n.ringOwnDoorbell()
	}
}

func (n *Network) startProgress() (err error) {
	if n.wakeFD, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return os.NewSyscallError("eventfd", err)
	}
	n.stopped = make(chan struct{})
	wait.Go(n.makeProgress)
	return nil
}

func (n *Network) closeWakeFD() {
	n.mode.Store(uint32(active)) // so that nothing rings a closed descriptor
	_ = unix.Close(n.wakeFD)
}

func (n *Network) makeProgress() {
	defer close(n.stopped)
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 50_000, 0, 0, 0) // the usual, which the C library's threads do not inherit
	var seen uint32
	for nextCheck := sys.Now() + checkTime; n.dialing.Err() == nil; {
		if polls := n.polls.Load(); polls != seen {
			seen = polls
			if n.mode.Store(uint32(standing)); n.sleepers.Load() == 0 {
				n.rest(-1, standbyTime)
				n.flushAll()
			}
		} else if n.watchLinks() {
			n.serve()
		}
		if sys.Now() > nextCheck {
			n.checkLinks()
			nextCheck = sys.Now() + checkTime
		}
	}
}

// watchLinks reports true when there is work, and false when woken to look again.
func (n *Network) watchLinks() bool {
	n.mode.Store(uint32(parked)) // pairs with the load in wakeFrom
	timeout := checkTime
	if n.anyUnsent.Load() || n.outbox.Load().isOpen() {
		n.mode.Store(uint32(active))
		timeout = gatherTime
	}
	links, ok := n.Carrier.Arm()
	woken := ok && n.rest(links, timeout)
	n.mode.Store(uint32(active))
	return !woken
}

// rest sleeps until the descriptor is readable, and reports whether only a wake-up ended that.
func (n *Network) rest(fd int, timeout time.Duration) bool {
	fds := [2]unix.PollFd{{Fd: int32(n.wakeFD), Events: unix.POLLIN}, {Fd: int32(fd), Events: unix.POLLIN}}
	pollFor(&fds, timeout, n.SpareP)
	if fds[0].Revents != 0 {
		var count [8]byte
		_, _ = unix.Read(n.wakeFD, count[:])
	}
	return fds[0].Revents != 0 && fds[1].Revents == 0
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
