package carrier

import (
	"container/list"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/farside/farside/internal/mem"
)

// A connection is a stranger until its handshake ends. Strangers cost little,
// and when there are too many the oldest goes, so they cannot keep a PE out.
// A PE that goes that way dials again.
const (
	maxStrangers    = 256
	strangerTimeout = 30 * time.Second
)

// A Listener accepts sessions.
type Listener struct {
	listener *net.TCPListener

	mu        sync.Mutex
	strangers list.List // of net.Conn, oldest first
}

// Listen opens a port on one address, or on all if that is the zero Addr.
func Listen(address netip.Addr) (*Listener, error) {
	host := ""
	if address.IsValid() {
		host = address.String()
	}
	config := net.ListenConfig{KeepAliveConfig: keepAlive}
	config.SetMultipathTCP(false) // which would hide the state that Check reads
	l, err := config.Listen(context.Background(), "tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, err
	}
	listener := l.(*net.TCPListener)
	mem.CloseConnOnFork(listener, true)
	return &Listener{listener: listener}, nil
}

// Port returns the port that the listener got.
func (l *Listener) Port() uint16 { return l.listener.Addr().(*net.TCPAddr).AddrPort().Port() }

// Close ends Serve.
func (l *Listener) Close() {
	mem.CloseConnOnFork(l.listener, false)
	_ = l.listener.Close()
}

// Serve calls admit, in a goroutine of its own, for each peer that proves
// itself. Nothing that anyone else sends is read past the handshake.
func (l *Listener) Serve(id *Identity, trust Trust, admit func(*Session)) {
	config := id.config(trust)
	for {
		conn, err := l.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			for l.evictBeyond(0) {
			}
			return
		}
		if err != nil { // out of descriptors, probably
			l.evictBeyond(0)
			time.Sleep(10 * time.Millisecond)
			continue
		}
		l.evictBeyond(maxStrangers - 1)
		l.mu.Lock()
		entry := l.strangers.PushBack(conn)
		l.mu.Unlock()
		go func() {
			w := &wire{Conn: conn, fd: -1}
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
