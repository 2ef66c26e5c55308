package carrier

import (
	"cmp"
	"container/list"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
)

// A connection is a stranger until its handshake ends. Strangers cost little,
// and when there are too many the oldest goes, so they cannot keep a PE out.
// A PE that goes that way dials again.
const (
	maxStrangers    = 256
	callsPerPeer    = 2 // one may try a further address before the first has answered
	strangerTimeout = 30 * time.Second
)

// A Listener accepts sessions.
type Listener struct {
	sockets []*os.File // not net.Listeners, which cannot wait for a connection without taking it
	port    uint16
	closed  atomic.Bool

	mu        sync.Mutex
	strangers list.List // of net.Conn, oldest first
}

// Listen opens the same port at each of the addresses, or at all if there are none. Port zero is any that is free.
func Listen(port uint16, addresses ...netip.Addr) (*Listener, error) {
	if len(addresses) == 0 {
		addresses = []netip.Addr{{}}
	}
	// The kernel's choice for the first address may be in use at another. It stays open meanwhile, so as not to be chosen again.
	l := &Listener{port: port}
	for i, address := range addresses {
		if err := l.open(address); err != nil {
			defer l.Close()
			if port == 0 && i > 0 && errors.Is(err, unix.EADDRINUSE) {
				return Listen(0, addresses...)
			}
			return nil, err
		}
	}
	return l, nil
}

func (l *Listener) open(address netip.Addr) error {
	host := ""
	if address.IsValid() {
		host = address.String()
	}
	config := net.ListenConfig{Control: func(_, _ string, c syscall.RawConn) error {
		// An interface may have an IPv6 address that is not usable yet, or never will be. Its others must still serve.
		return c.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_FREEBIND, 1) })
	}}
	config.SetMultipathTCP(false) // which would hide the state that Check reads
	opened, err := config.Listen(context.Background(), "tcp", net.JoinHostPort(host, strconv.Itoa(int(l.port))))
	if err != nil {
		return err
	}
	listener := opened.(*net.TCPListener)
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return err
	}
	sys.CloseConnOnFork(socket, true)
	l.sockets = append(l.sockets, socket)
	l.port = listener.Addr().(*net.TCPAddr).AddrPort().Port()
	return nil
}

// Port returns the port that the listener got.
func (l *Listener) Port() uint16 { return l.port }

// Close ends Serve.
func (l *Listener) Close() {
	l.closed.Store(true)
	for _, socket := range l.sockets {
		sys.CloseConnOnFork(socket, false)
		_ = socket.Close()
	}
}

// accept holds the closed streams only once a connection is there.
func accept(socket *os.File) (net.Conn, error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	if err := raw.Read(func(fd uintptr) bool {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return ready > 0 || err != nil
	}); err != nil {
		return nil, err
	}
	defer sys.HoldClosedStreams()()
	sys.KeepDescriptorsFree()
	var accepted int
	if closed := raw.Control(func(fd uintptr) { accepted, _, err = unix.Accept4(int(fd), unix.SOCK_CLOEXEC) }); closed != nil || err != nil {
		return nil, cmp.Or(closed, err)
	}
	file := os.NewFile(uintptr(accepted), "")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	tcp := conn.(*net.TCPConn)
	if raw, err := tcp.SyscallConn(); err != nil || onStandardStream(raw) {
		return nil, cmp.Or(tcp.Close(), error(unix.EAGAIN)) // the peer dials again
	}
	_ = tcp.SetKeepAliveConfig(keepAlive) // cannot fail on a TCP socket
	return tcp, nil
}

// Serve calls admit, in a goroutine of its own, for each peer that proves
// itself. Nothing that anyone else sends is read past the handshake. So many peers are expected, perhaps all at once.
func (l *Listener) Serve(id *Identity, expected int, trust Trust, admit func(*Session)) {
	config := id.config(trust)
	for _, socket := range l.sockets[1:] {
		go l.serve(socket, config, expected, admit)
	}
	l.serve(l.sockets[0], config, expected, admit)
}

func (l *Listener) serve(socket *os.File, config *tls.Config, expected int, admit func(*Session)) {
	for {
		conn, err := accept(socket)
		if err != nil && l.closed.Load() {
			for l.evictBeyond(0) {
			}
			return
		}
		if err != nil { // out of descriptors, probably
			l.evictBeyond(0)
			time.Sleep(10 * time.Millisecond)
			continue
		}
		l.evictBeyond(maxStrangers + expected*callsPerPeer - 1)
		l.mu.Lock()
		entry := l.strangers.PushBack(conn)
		l.mu.Unlock()
		go func() {
			w := &wire{Conn: conn}
			s := &Session{Conn: tls.Server(w, config), wire: w}
			ctx, cancel := context.WithTimeout(context.Background(), strangerTimeout)
			err := s.HandshakeContext(ctx)
			cancel()
			l.mu.Lock()
			l.strangers.Remove(entry)
			l.mu.Unlock()
			if err == nil {
				_, err = s.Write([]byte{admitted})
			}
			if err != nil {
				s.Abandon()
				return
			}
			s.Peer = rankIn(s.ConnectionState().PeerCertificates[0])
			admit(s)
		}()
	}
}

// evictBeyond closes the oldest stranger if there are more than limit, and reports whether it did.
func (l *Listener) evictBeyond(limit int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.strangers.Len() <= limit {
		return false
	}
	_ = l.strangers.Remove(l.strangers.Front()).(net.Conn).Close()
	return true
}
