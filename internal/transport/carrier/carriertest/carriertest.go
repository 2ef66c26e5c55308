// Package carriertest opens sessions and links on loopback, for tests.
package carriertest

import (
	"context"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/farside/farside/internal/transport/carrier"
)

// Patience bounds every wait.
const Patience = 20 * time.Second

// Loopback is the only address that tests use.
var Loopback = netip.MustParseAddr("127.0.0.1")

// KeepFabricsOnLoopback is for TestMain.
func KeepFabricsOnLoopback() {
	_ = os.Setenv("UCX_TLS", "tcp")
	_ = os.Setenv("UCX_NET_DEVICES", "lo")
	_ = os.Setenv("FI_PROVIDER", "tcp")
	_ = os.Setenv("FI_TCP_IFACE", "lo")
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Missing skips the test, or fails it with CI=true.
func Missing(t testing.TB, what error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(what)
	}
	t.Skip(what)
}

// Context ends with the test, or after Patience.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Identity makes a key for a rank.
func Identity(t testing.TB, rank int) *carrier.Identity {
	id, err := carrier.NewIdentity(rank)
	Check(t, err)
	return id
}

// A Server is PE 0, listening until the test ends.
type Server struct {
	Key      carrier.Fingerprint
	Address  netip.AddrPort
	Admitted chan *carrier.Session
}

// Serve starts a Server.
func Serve(t testing.TB, trust carrier.Trust) *Server {
	id := Identity(t, 0)
	l, err := carrier.Listen(0, Loopback)
	Check(t, err)
	t.Cleanup(l.Close)
	s := &Server{id.Fingerprint, netip.AddrPortFrom(Loopback, l.Port()), make(chan *carrier.Session, 1024)}
	go l.Serve(id, 0, trust, func(session *carrier.Session) { s.Admitted <- session })
	return s
}

// Dial connects to the server as id.
func (s *Server) Dial(t testing.TB, id *carrier.Identity) (*carrier.Session, error) {
	return id.Dial(Context(t), 0, s.Key, []netip.AddrPort{s.Address}, 1)
}

// Next waits for a session to be admitted.
func (s *Server) Next(t testing.TB) *carrier.Session {
	t.Helper()
	select {
	case session := <-s.Admitted:
		t.Cleanup(session.Abandon)
		Check(t, session.SetDeadline(time.Now().Add(Patience)))
		return session
	case <-time.After(Patience):
		t.Fatal("no session was admitted")
		return nil
	}
}

// Sessions returns PE 0's end of a session with the given rank, and that rank's end.
func Sessions(t testing.TB, rank int) (accepted, dialled *carrier.Session) {
	id := Identity(t, rank)
	server := Serve(t, func(_ int, key carrier.Fingerprint) bool { return key == id.Fingerprint })
	dialled, err := server.Dial(t, id)
	Check(t, err)
	t.Cleanup(dialled.Abandon)
	Check(t, dialled.SetDeadline(time.Now().Add(Patience)))
	return server.Next(t), dialled
}

// Links joins PE 0 on carrier a to the given rank on b.
func Links(t testing.TB, a, b carrier.Carrier, rank int) (onA, onB carrier.Link) {
	accepted, dialled := Sessions(t, rank)
	return Open(t, a, b, accepted, dialled)
}

// Open has the carriers open the two ends of a session.
func Open(t testing.TB, a, b carrier.Carrier, accepted, dialled *carrier.Session) (onA, onB carrier.Link) {
	opened := make(chan error, 1)
	go func() {
		var err error
		onB, err = b.Open(dialled)
		opened <- err
	}()
	onA, err := a.Open(accepted)
	Check(t, <-opened)
	Check(t, err)
	t.Cleanup(onA.Close)
	t.Cleanup(onB.Close)
	return onA, onB
}

// Ready polls c, and returns a few of the peers that are ready.
func Ready(c carrier.Carrier) []int32 {
	peers, _ := c.Ready(make([]int32, 0, 4), false)
	return peers
}

// HasFinished polls c, and reports whether all transfers of one of its links have finished.
func HasFinished(c carrier.Carrier, l carrier.OneSided) bool {
	Ready(c)
	started, finished := l.Transfers()
	return started == finished
}

// Until repeats step until it returns true.
func Until(t testing.TB, what string, step func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !step(); {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", Patience, what)
		}
	}
}
