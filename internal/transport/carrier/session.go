package carrier

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
)

const (
	connectTimeout = 10 * time.Second
	// Each further address of a peer is tried this much later than the one before, or as soon as one fails.
	addressStagger = 100 * time.Millisecond
	// An address that is as good as the first waits only this long, unless an earlier one has connected.
	equalStagger = 2 * time.Millisecond
	// silenceLimit is how long a peer's kernel may leave this one unanswered.
	silenceLimit = 20 * time.Second
	// A crowded listener hangs up on its oldest callers. They try again after a
	// pause that doubles, from the first to the last.
	firstPause, lastPause = 10 * time.Millisecond, 3 * time.Second
	// admitted is the listener's first byte. In TLS 1.3 a client's handshake ends before its key is checked.
	admitted = 1
)

// The kernel answers these probes even for a process that is stopped.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 3 * time.Second, Count: 5}

// A Session is a connection to a PE of the job. Until a Carrier opens it, it reads and writes as any other.
type Session struct {
	*tls.Conn
	Peer                  int
	wire                  *wire
	hasDialed, hasChannel bool
}

// Dial reaches a PE at whichever of its addresses first proves to be that PE.
// So many at the start of the list are equally good.
// A peer that has accepted but is slow to answer is waited for.
func (id *Identity) Dial(ctx context.Context, peer int, key Fingerprint, addresses []netip.AddrPort, equals int) (*Session, error) {
	if len(addresses) == 0 {
		return nil, errors.New("it has no address")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		index   int
		session *Session
		err     error
	}
	config := id.config(func(rank int, k Fingerprint) bool { return rank == peer && k == key })
	outcomes := make(chan outcome)
	var hasConnected atomic.Bool
	try := func(index int) {
		s, err := dialUntilHeard(ctx, config, peer, addresses[index], &hasConnected)
		select {
		case outcomes <- outcome{index, s, err}:
		case <-ctx.Done():
			if s != nil {
				s.Abandon()
			}
		}
	}
	failures := make([]string, len(addresses)) // the best address first, as a long message may be cut
	for started, failed, isTooSoon := 0, 0, false; failed < len(addresses); {
		var nextIsDue, equalIsDue <-chan time.Time
		if started < len(addresses) && !isTooSoon {
			go try(started)
			started++
		}
		if started < equals && !isTooSoon {
			equalIsDue = time.After(equalStagger)
		} else if started < len(addresses) {
			nextIsDue = time.After(addressStagger)
		}
		isTooSoon = false
		select {
		case <-equalIsDue:
			isTooSoon = hasConnected.Load()
		case <-nextIsDue:
		case o := <-outcomes:
			if o.err == nil {
				return o.session, nil
			}
			failures[o.index] = o.err.Error()
			failed++
		case <-ctx.Done():
			return nil, fmt.Errorf("no answer at %v: %w", addresses, ctx.Err())
		}
	}
	return nil, errors.New(strings.Join(failures, "; "))
}

func dialUntilHeard(ctx context.Context, config *tls.Config, peer int, address netip.AddrPort, hasConnected *atomic.Bool) (*Session, error) {
	for pause := firstPause; ; pause *= 2 {
		s, err := dial(ctx, config, peer, address, hasConnected)
		errno, _ := errors.AsType[syscall.Errno](err)
		if hungUp := errors.Is(err, io.EOF) || peerClosed(errno); !hungUp || pause > lastPause {
			return s, err
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func dial(ctx context.Context, config *tls.Config, peer int, address netip.AddrPort, hasConnected *atomic.Bool) (*Session, error) {
	conn, err := connect(ctx, address)
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err // the rest repeats the address
	}
	if err != nil {
		return nil, fmt.Errorf("%v: %w", address, err)
	}
	hasConnected.Store(true)
	w := &wire{Conn: conn}
	s := &Session{tls.Client(w, config), peer, w, true, false}
	stop := context.AfterFunc(ctx, s.Abandon)
	_, err = io.ReadFull(s, make([]byte, 1)) // the handshake, then admitted
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		s.Abandon()
		return nil, fmt.Errorf("%v: %w", address, err)
	}
	return s, nil
}

func connect(ctx context.Context, address netip.AddrPort) (*net.TCPConn, error) {
	release := sync.OnceFunc(sys.HoldClosedStreams())
	defer release()
	dialer := net.Dialer{Timeout: connectTimeout, KeepAliveConfig: keepAlive}
	dialer.Control = func(_, _ string, c syscall.RawConn) error {
		release()
		if onStandardStream(c) {
			return unix.ECONNRESET // so the caller dials again
		}
		// Nothing else would notice a link that fails during the handshake. A stopped peer's kernel still acknowledges that.
		return c.Control(func(fd uintptr) { limitUnacknowledged(int(fd), connectTimeout) })
	}
	sys.KeepDescriptorsFree()
	return dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, address)
}

// onStandardStream catches a socket that took the number of a stream which the program closed in that very moment.
func onStandardStream(c syscall.RawConn) (is bool) {
	_ = c.Control(func(fd uintptr) { is = fd < sys.FirstOwnDescriptor }) // a closed socket is nowhere
	return is
}

// Abandon closes a session that no Carrier has opened.
func (s *Session) Abandon() { _ = s.wire.Close() }
