package carrier

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
)

// readsPerTurn keeps one fast sender from holding its receiver.
const readsPerTurn = 16

// TCP is the Carrier that keeps using the session, so every byte is encrypted.
type TCP struct{ epoll int }

// NewTCP returns a TCP carrier.
func NewTCP() (*TCP, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return &TCP{epoll}, os.NewSyscallError("epoll_create1", err)
}

// Open implements Carrier.
func (c *TCP) Open(s *Session) (Link, error) {
	if err := s.wire.detach(); err != nil {
		return nil, err
	}
	l := &tcpLink{session: s, carrier: c}
	s.wire.reads = readsPerTurn
	if err := unix.EpollCtl(c.epoll, unix.EPOLL_CTL_ADD, s.wire.fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(s.Peer)}); err != nil {
		l.Close()
		return nil, os.NewSyscallError("epoll_ctl", err)
	}
	return l, nil
}

// Ready implements Carrier.
func (c *TCP) Ready(peers []int32) []int32 {
	var events [16]unix.EpollEvent
	if room := min(len(events), cap(peers)-len(peers)); room > 0 {
		for _, event := range pollNow(c.epoll, events[:room]) {
			peers = append(peers, event.Fd)
		}
	}
	return peers
}

// Arm implements Carrier.
func (c *TCP) Arm() (fd int, ok bool) { return c.epoll, true }

// Close implements Carrier.
func (c *TCP) Close() { _ = unix.Close(c.epoll) }

type tcpLink struct {
	session *Session
	carrier *TCP
	closed  bool
}

func (l *tcpLink) Send(b []byte) (backlog int, err error) {
	if _, err := l.session.Write(b); err != nil {
		return 0, err
	}
	return l.session.wire.flush()
}

func (l *tcpLink) Receive(b []byte) (int, error) {
	n, err := l.session.Read(b)
	switch {
	case n > 0: // an error will come again
		return n, nil
	case errors.Is(err, errNotNow):
		l.session.wire.reads = readsPerTurn
		return 0, nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return 0, io.EOF
	}
	return 0, err
}

func (l *tcpLink) Delivered() bool {
	unacknowledged, err := unix.IoctlGetInt(l.session.wire.fd, unix.SIOCOUTQ)
	if err != nil || unacknowledged == 0 && l.session.wire.out == nil {
		return true
	}
	// A reset leaves the count as it was.
	info, err := unix.GetsockoptTCPInfo(l.session.wire.fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	return err != nil || info.State == unix.BPF_TCP_CLOSE
}

// Check covers a connection with data on its way, which gets no keep-alive
// probes. TCP_USER_TIMEOUT would also end one whose reader is only stopped.
func (l *tcpLink) Check() error {
	info, err := unix.GetsockoptTCPInfo(l.session.wire.fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil {
		return os.NewSyscallError("getsockopt", err)
	}
	silence := time.Duration(info.Last_ack_recv) * time.Millisecond
	if silence > silenceLimit && (info.Retransmits > 1 || info.Probes > 1) {
		return fmt.Errorf("no answer for %v", silence.Round(time.Second))
	}
	return nil
}

func (l *tcpLink) Close() {
	fd := l.session.wire.fd
	if l.closed { // the number may be another file's by now
		return
	}
	l.closed = true
	_ = unix.EpollCtl(l.carrier.epoll, unix.EPOLL_CTL_DEL, fd, nil) // a forked child may hold a copy
	sys.CloseOnFork(fd, false)
	_ = unix.Close(fd)
}
