//go:build cgo

package ucx

import (
	"encoding/binary"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/transport/carrier"
)

type ucxCarrier struct {
	sessions *carrier.TCP
	optional bool
	address  []byte
	epoll    int // covers the sessions, the worker and wakeFD
	// wakeFD wakes a sleeper when another caller has taken the events that would have.
	wakeFD int

	mu          sync.Mutex
	worker      worker
	byToken     map[token]*link
	byPeer      map[int32][]*link
	plain       map[int32]bool // the peers whose links go over TCP, and whether each is ready
	ready       []*link        // all that are receivable, and some that were
	halfOpen    int            // endpoints that were never seen to finish connecting
	armed, rung bool
	closed      bool
}

// New loads UCX and returns a carrier over it. Bytes move only during calls on
// the carrier or its links, so someone must answer the descriptor from Arm.
// If it is optional, a link that UCX cannot make goes over TCP.
func New(optional bool) (carrier.Carrier, error) {
	w, err := newWorker()
	if err != nil {
		return nil, err
	}
	c := &ucxCarrier{optional: optional, plain: map[int32]bool{}, worker: w, address: w.address(), epoll: -1, wakeFD: -1, byToken: map[token]*link{}, byPeer: map[int32][]*link{}}
	if err := c.openDescriptors(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *ucxCarrier) openDescriptors() (err error) {
	if c.sessions, err = carrier.NewTCP(); err != nil {
		return err
	}
	if c.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return os.NewSyscallError("epoll_create1", err)
	}
	if c.wakeFD, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return os.NewSyscallError("eventfd", err)
	}
	sessions, _ := c.sessions.Arm()
	for _, fd := range []int{sessions, c.worker.fd(), c.wakeFD} {
		if err := unix.EpollCtl(c.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN}); err != nil {
			return os.NewSyscallError("epoll_ctl", err)
		}
	}
	return nil
}

// poll takes in what UCX and the sessions have, and reports whether UCX may have more.
func (c *ucxCarrier) poll() (busy bool) {
	if c.worker.progress(c.accept) {
		busy = true
		c.wake() // what UCX began may need more calls, which its descriptor does not ask for
	}
	var peers [16]int32
	for _, peer := range c.sessions.Ready(peers[:0]) {
		if _, isPlain := c.plain[peer]; isPlain {
			c.plain[peer] = true
		}
		for _, l := range c.byPeer[peer] {
			l.watchSession()
		}
	}
	return busy
}

func (c *ucxCarrier) accept(message []byte) {
	if h, body, ok := decode(message); ok {
		if l := c.byToken[h.token]; l != nil {
			l.accept(h, body)
		}
	}
}

func (c *ucxCarrier) list(l *link) {
	if !l.receivable() {
		return
	}
	if !l.listed {
		l.listed = true
		c.ready = append(c.ready, l)
	}
	c.wake()
}

func (c *ucxCarrier) wake() {
	if c.armed {
		c.armed, c.rung = false, true
		_, _ = unix.Write(c.wakeFD, binary.NativeEndian.AppendUint64(nil, 1))
	}
}

func (c *ucxCarrier) prune() {
	c.ready = slices.DeleteFunc(c.ready, func(l *link) bool {
		l.listed = l.receivable()
		return !l.listed
	})
}

func (c *ucxCarrier) Ready(peers []int32) []int32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return peers
	}
	c.poll()
	c.prune()
	for peer, isReady := range c.plain {
		if isReady && len(peers) < cap(peers) {
			peers, c.plain[peer] = append(peers, peer), false
		}
	}
	n := min(len(c.ready), cap(peers)-len(peers))
	for _, l := range c.ready[:n] {
		peers = append(peers, l.peer)
	}
	if n < len(c.ready) { // the rest go first next time
		c.ready = append(c.ready[n:], c.ready[:n]...)
	}
	return peers
}

func (c *ucxCarrier) Arm() (fd int, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return -1, false
	}
	busy := c.poll() // UCX may be armed only after a call that found nothing
	c.prune()
	if busy || len(c.ready) > 0 || !c.worker.arm() {
		return c.epoll, false
	}
	if c.rung {
		var count [8]byte
		_, _ = unix.Read(c.wakeFD, count[:])
	}
	c.armed, c.rung = true, false
	return c.epoll, true
}

// Close also closes the links that are left, as they cannot outlive the worker.
func (c *ucxCarrier) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	c.closed, c.armed = true, false
	for _, l := range c.byToken {
		l.close()
	}
	// UCX 1.13 aborts the process if a worker is destroyed in the middle of connecting.
	if c.halfOpen == 0 {
		for range 100 { // cancelled sends end during progress
			if !c.worker.progress(c.accept) {
				break
			}
		}
		c.worker.stop()
	}
	c.sessions.Close()
	_ = unix.Close(c.epoll)
	_ = unix.Close(c.wakeFD)
}
