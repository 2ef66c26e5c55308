package carrier_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/transport/carrier"
	ct "github.com/farside/farside/internal/transport/carrier/carriertest"
)

// serveOne starts a server that takes id for PE 1, and nobody else.
func serveOne(t *testing.T, id *carrier.Identity) *ct.Server {
	return ct.Serve(t, func(rank int, key carrier.Fingerprint) bool { return rank == 1 && key == id.Fingerprint })
}

func connect(t *testing.T, address netip.AddrPort) net.Conn {
	conn, err := net.DialTimeout("tcp", address.String(), ct.Patience)
	ct.Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	ct.Check(t, conn.SetDeadline(time.Now().Add(ct.Patience)))
	return conn
}

func wantHangUp(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the stranger's connection stayed open")
	}
}

// wantOnly checks that id gets in, and that nobody did before.
func wantOnly(t *testing.T, server *ct.Server, id *carrier.Identity) {
	t.Helper()
	s, err := server.Dial(t, id)
	ct.Check(t, err)
	_, err = s.Write([]byte("real"))
	ct.Check(t, errors.Join(err, s.Close()))
	first := server.Next(t)
	if got, err := io.ReadAll(first); string(got) != "real" || first.Peer != 1 || len(server.Admitted) > 0 {
		t.Errorf("admitted PE %d, which sent %q (%v), and %d more", first.Peer, got, err, len(server.Admitted))
	}
}

func TestStrangersAreRefused(t *testing.T) {
	id, misranked := ct.Identity(t, 1), ct.Identity(t, 2)
	server := ct.Serve(t, func(rank int, key carrier.Fingerprint) bool {
		if rank < 0 {
			t.Errorf("asked to trust PE %d", rank)
		}
		return rank == 1 && (key == id.Fingerprint || key == misranked.Fingerprint)
	})
	for name, stranger := range map[string]*carrier.Identity{
		"wrong key": ct.Identity(t, 1), "wrong rank": misranked, "no rank": ct.Identity(t, -1), "rank that wraps": ct.Identity(t, 1<<32+1),
	} {
		if _, err := server.Dial(t, stranger); err == nil || !strings.Contains(err.Error(), "bad certificate") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		keyless := tls.Client(connect(t, server.Address), &tls.Config{InsecureSkipVerify: true, MaxVersion: version})
		_, _ = keyless.Write([]byte("let me in"))
		wantHangUp(t, keyless)
	}
	for seed := range 20 {
		conn := connect(t, server.Address)
		_, _ = conn.Write(pattern(seed, 20000))
		wantHangUp(t, conn)
	}
	wantOnly(t, server, id)
}

func TestIdleConnectionsKeepNobodyOut(t *testing.T) {
	id := ct.Identity(t, 1)
	server := serveOne(t, id)
	oldest := connect(t, server.Address)
	for i := range 400 {
		_, _ = connect(t, server.Address).Write([]byte{22, 3, 1, 1, 0, 1}[:i%7]) // silence, or the start of a handshake
	}
	wantOnly(t, server, id)
	wantHangUp(t, oldest)
}

func TestCrowdOfPeersAllGetIn(t *testing.T) {
	id := ct.Identity(t, 1)
	server := serveOne(t, id)
	dials := make([]func() error, 300)
	for i := range dials {
		dials[i] = func() error {
			s, err := server.Dial(t, id)
			if err == nil {
				s.Abandon()
			}
			return err
		}
	}
	together(t, dials...)
	for range dials {
		server.Next(t)
	}
}

// deadAddress holds a port that refuses connections, or takes them and says nothing.
func deadAddress(t *testing.T, silent bool) netip.AddrPort {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	ct.Check(t, err)
	t.Cleanup(func() { _ = unix.Close(fd) })
	ct.Check(t, unix.Bind(fd, &unix.SockaddrInet4{Addr: ct.Loopback.As4()}))
	if silent {
		ct.Check(t, unix.Listen(fd, 8))
	}
	name, err := unix.Getsockname(fd)
	ct.Check(t, err)
	return netip.AddrPortFrom(ct.Loopback, uint16(name.(*unix.SockaddrInet4).Port))
}

func TestDialFindsTheAddressThatWorks(t *testing.T) {
	id := ct.Identity(t, 1)
	server, impostor := serveOne(t, id), serveOne(t, id)
	s, err := id.Dial(ct.Context(t), 0, server.Key, []netip.AddrPort{deadAddress(t, false), deadAddress(t, true), impostor.Address, server.Address}, 3)
	ct.Check(t, err)
	defer s.Abandon()
	if got := s.RemoteAddr().String(); got != server.Address.String() || len(impostor.Admitted) > 0 {
		t.Errorf("reached %v, want %v alone", got, server.Address)
	}
}

func TestFailedDialNamesEveryAddress(t *testing.T) {
	id := ct.Identity(t, 1)
	server := serveOne(t, id)
	for _, c := range []struct {
		cause     string
		limit     time.Duration
		addresses []netip.AddrPort
	}{
		{"refused", ct.Patience, []netip.AddrPort{deadAddress(t, false), deadAddress(t, false)}},
		{"job's key", ct.Patience, []netip.AddrPort{server.Address, deadAddress(t, false)}}, // it is not PE 5
		{"deadline", 50 * time.Millisecond, []netip.AddrPort{deadAddress(t, true), deadAddress(t, true)}},
		{"no address", ct.Patience, nil},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), c.limit)
		_, err := id.Dial(ctx, 5, server.Key, c.addresses, len(c.addresses))
		cancel()
		if err == nil || !strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), "\n") {
			t.Fatalf("got %v, want one line with %q", err, c.cause)
		}
		for _, address := range c.addresses {
			if !strings.Contains(err.Error(), address.String()) {
				t.Errorf("%q does not name %v", err, address)
			}
		}
	}
}
