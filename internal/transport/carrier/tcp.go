package carrier

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
)

// readsPerTurn keeps one fast sender from holding its receiver.
const readsPerTurn = 16

// TCP is the Carrier that keeps using the connection of the session.
type TCP struct {
	epoll int
	// The peer that was last heard is likely to be next. To read its link unasked saves a system call when it is.
	likely atomic.Int32
	spins  atomic.Uint32
}

// NewTCP returns a TCP carrier.
func NewTCP() (*TCP, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	c := &TCP{epoll: epoll}
	c.likely.Store(-1)
	return c, os.NewSyscallError("epoll_create1", err)
}

// Open implements Carrier.
func (c *TCP) Open(s *Session) (Link, error) {
	fd, err := detach(s.wire.Conn)
	if err != nil {
		return nil, err
	}
	l := &tcpLink{fd: fd, peer: int32(s.Peer), carrier: c, reads: readsPerTurn}
	if err := unix.EpollCtl(c.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: l.peer}); err != nil {
		l.Close()
		return nil, os.NewSyscallError("epoll_ctl", err)
	}
	return l, nil
}

// Ready implements Carrier.
func (c *TCP) Ready(peers []int32, isSpinning bool) (ready []int32, moved bool) {
	const askEvery = 4
	var events [16]unix.EpollEvent
	room := min(len(events), cap(peers)-len(peers))
	if room == 0 {
		return peers, false
	}
	if likely := c.likely.Load(); isSpinning && likely >= 0 && c.spins.Add(1)%askEvery != 0 {
		return append(peers, likely), false
	}
	for _, event := range pollNow(c.epoll, events[:room]) {
		peers, moved = append(peers, event.Fd), true
		c.likely.Store(event.Fd)
	}
	return peers, moved
}

// Arm implements Carrier.
func (c *TCP) Arm() (fd int) { return c.epoll }

// Close implements Carrier.
func (c *TCP) Close() { _ = unix.Close(c.epoll) }

// detach takes a connection away from Go's poller, which would double a round trip.
func detach(conn net.Conn) (fd int, err error) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0, err
	}
	var dupErr error
	err = raw.Control(func(original uintptr) {
		fd, dupErr = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, sys.FirstOwnDescriptor)
	})
	if err = errors.Join(err, dupErr, conn.Close()); err == nil {
		sys.CloseOnFork(fd, true)
		limitUnacknowledged(fd, 0) // Check takes over
		// The end of a link is a reset. An orderly one would wait behind bytes that may never get through, and the peer with it.
		_ = unix.SetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	}
	return fd, err
}

// limitUnacknowledged ends a connection whose bytes go unacknowledged for so long. Zero is no limit.
func limitUnacknowledged(fd int, limit time.Duration) {
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(limit.Milliseconds())) // cannot fail on a TCP socket
}

// A peer that closes resets the connection. What it had sent can still be read.
func peerClosed(errno unix.Errno) bool { return errno == unix.ECONNRESET || errno == unix.EPIPE }

type tcpLink struct {
	fd      int
	peer    int32
	carrier *TCP
	backlog Queue
	reads   int // how many more times Receive may ask the kernel in this turn
	closed  bool
	failure error // of a send, after which the stream would have a gap
	watch
}

func (l *tcpLink) Send(b []byte) (backlog int, err error) {
	if l.backlog.Len() > 0 {
		n, err := l.send(l.backlog.Bytes())
		l.backlog.Drop(n)
		if err != nil {
			return 0, err
		}
	}
	if l.backlog.Len() == 0 && len(b) > 0 {
		n, err := l.send(b)
		b = b[n:]
		if err != nil {
			return 0, err
		}
	}
	l.backlog.Push(b)
	return l.backlog.Len(), nil
}

// send returns how much of b it is done with.
func (l *tcpLink) send(b []byte) (int, error) {
	if l.failure != nil {
		return 0, l.failure
	}
	n, errno := transfer(unix.SYS_SENDTO, l.fd, b, unix.MSG_NOSIGNAL)
	switch {
	case peerClosed(errno):
		return len(b), nil
	case errno != 0 && errno != unix.EAGAIN && errno != unix.ENOBUFS && errno != unix.ENOMEM:
		l.failure = os.NewSyscallError("send", errno)
	}
	return n, l.failure
}

func (l *tcpLink) Receive(b []byte) (int, error) {
	n, errno := 0, unix.EAGAIN
	if l.reads > 0 {
		n, errno = transfer(unix.SYS_RECVFROM, l.fd, b, 0)
	}
	l.reads--
	if n < len(b) {
		l.reads = 0 // the socket is empty, and need not be asked again
	}
	switch {
	case errno == unix.EAGAIN:
		l.reads = readsPerTurn
		return 0, nil
	case errno != 0 && !peerClosed(errno):
		return 0, errno
	case n == 0:
		l.reads = readsPerTurn
		return 0, io.EOF
	}
	return n, nil
}

func (l *tcpLink) Delivered() bool {
	unacknowledged, err := unix.IoctlGetInt(l.fd, unix.SIOCOUTQ)
	if err != nil || unacknowledged == 0 && l.backlog.Len() == 0 {
		return true
	}
	// A reset leaves the count as it was.
	info, err := unix.GetsockoptTCPInfo(l.fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	return err != nil || info.State == unix.BPF_TCP_CLOSE
}

func (l *tcpLink) Check() error {
	info, err := unix.GetsockoptTCPInfo(l.fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil {
		return os.NewSyscallError("getsockopt", err)
	}
	return cmp.Or(l.failure, l.judge(info, sys.Now()))
}

func (*tcpLink) OneSided() OneSided { return nil }

func (l *tcpLink) Close() {
	fd := l.fd
	if l.closed { // the number may be another file's by now
		return
	}
	l.closed = true
	l.carrier.likely.CompareAndSwap(l.peer, -1)
	_ = unix.EpollCtl(l.carrier.epoll, unix.EPOLL_CTL_DEL, fd, nil) // a forked child may hold a copy
	sys.CloseOnFork(fd, false)
	_ = unix.Close(fd)
}
