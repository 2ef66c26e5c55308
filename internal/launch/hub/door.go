package hub

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/transport/carrier"
)

// Nodes that are started by themselves find the hub at its door. The two ends do TLS, and each then proves that it has the job's
// secret, with an HMAC of a value that only this TLS session has. Nobody can pass such a proof on. The caller proves first.

const (
	// A connection whose peer has been silent for deadPeer is lost. The kernel answers for a process that is busy or stopped.
	deadPeer = 20 * time.Second
	// A caller has proofTime for its proof. Beyond spareCallers more than the nodes, the one that has taken longest is dropped.
	proofTime    = 10 * time.Second
	spareCallers = 256
)

var keepAlive = net.KeepAliveConfig{Enable: true, Idle: deadPeer / 4, Interval: deadPeer / 4, Count: 3}

func limitSilence(_, _ string, socket syscall.RawConn) (err error) {
	return errors.Join(socket.Control(func(fd uintptr) {
		err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(deadPeer.Milliseconds()))
	}), err)
}

// A Door admits the callers that have the secret.
type Door struct {
	Callers chan Caller

	secret   string
	listener net.Listener
	tls      *tls.Config
	room     int

	mu       sync.Mutex
	unproved []net.Conn // oldest first
}

// OpenDoor listens for the callers of an address. Unless that is plainly one of this host's, it listens on all of them:
// a name may mean something else here than on other hosts, and a router may translate an address.
func OpenDoor(address, secret string, nodes int) (*Door, error) {
	d := &Door{Callers: make(chan Caller), secret: secret, room: nodes + spareCallers}
	identity, err := carrier.NewIdentity(0)
	if err != nil {
		return nil, err
	}
	d.tls = &tls.Config{
		MinVersion: tls.VersionTLS13, SessionTicketsDisabled: true,
		Certificates: []tls.Certificate{identity.Certificate()},
	}
	config := net.ListenConfig{KeepAliveConfig: keepAlive, Control: limitSilence}
	config.SetMultipathTCP(false)
	host, port, _ := net.SplitHostPort(address) // the caller has checked it
	if _, err := netip.ParseAddr(host); err != nil && host != "localhost" {
		address = ":" + port
	}
	if d.listener, err = config.Listen(context.Background(), "tcp", address); errors.Is(err, unix.EADDRNOTAVAIL) {
		d.listener, err = config.Listen(context.Background(), "tcp", ":"+port)
	}
	if err != nil {
		return nil, err
	}
	go d.accept()
	return d, nil
}

// Close stops the listening.
func (d *Door) Close() { _ = d.listener.Close() }

func (d *Door) accept() {
	for {
		conn, err := d.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // descriptors have run out
			time.Sleep(longestPause)
			continue
		}
		d.mu.Lock()
		if d.unproved = append(d.unproved, conn); len(d.unproved) > d.room {
			_ = d.unproved[0].Close()
			d.unproved = d.unproved[1:]
		}
		d.mu.Unlock()
		go d.admit(conn)
	}
}

func (d *Door) admit(conn net.Conn) {
	session := tls.Server(conn, d.tls)
	isProved := d.check(session)
	d.mu.Lock()
	d.unproved = slices.DeleteFunc(d.unproved, func(other net.Conn) bool { return other == conn })
	d.mu.Unlock()
	if !isProved {
		_ = conn.Close()
	} else if c, ok := NewLink(session).Greet(); ok {
		d.Callers <- c
	}
}

func (d *Door) check(session *tls.Conn) bool {
	_ = session.SetDeadline(time.Now().Add(proofTime))
	offered := make([]byte, sha256.Size)
	if _, err := io.ReadFull(session, offered); err != nil {
		return false
	}
	isProved, reply := hmac.Equal(offered, proof(session, d.secret, "node")), make([]byte, sha256.Size)
	if isProved {
		reply = proof(session, d.secret, "hub")
	}
	_, err := session.Write(reply)
	return isProved && err == nil && session.SetDeadline(time.Time{}) == nil
}

func proof(session *tls.Conn, secret, role string) []byte {
	state := session.ConnectionState()
	binding, _ := state.ExportKeyingMaterial("EXPORTER-farside-join", []byte(role), sha256.Size) // TLS 1.3 always can
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(binding)
	return mac.Sum(nil)
}

// The errors of a call that it is no use to repeat.
var (
	ErrOtherSecret = errors.New("it has another secret")
	ErrOwnDoor     = errors.New("it is this process")
)

// Call connects to the door at an address. The caller's own door may be nil.
func Call(ctx context.Context, address, secret string, own *Door) (link *Link, err error) {
	dialer := net.Dialer{KeepAliveConfig: keepAlive, Control: limitSilence, Timeout: proofTime / 2}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = conn.Close()
		}
	}()
	session := tls.Client(conn, &tls.Config{MinVersion: tls.VersionTLS13, InsecureSkipVerify: true}) // the proof stands for a certificate
	_ = session.SetDeadline(time.Now().Add(proofTime))
	if err := session.HandshakeContext(ctx); err != nil {
		return nil, err
	}
	if own != nil && bytes.Equal(session.ConnectionState().PeerCertificates[0].Raw, own.tls.Certificates[0].Certificate[0]) {
		return nil, ErrOwnDoor
	}
	reply := make([]byte, sha256.Size)
	if _, err := session.Write(proof(session, secret, "node")); err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(session, reply); err != nil {
		return nil, err
	}
	if !hmac.Equal(reply, proof(session, secret, "hub")) {
		return nil, ErrOtherSecret
	}
	return NewLink(session), session.SetDeadline(time.Time{})
}

const longestPause = 250 * time.Millisecond

// KeepCalling is Call, repeated until the door is there. It tells failed of each error that it passes over.
func KeepCalling(ctx context.Context, address, secret string, own *Door, failed func(error)) (*Link, error) {
	for began := time.Now(); ; {
		link, err := Call(ctx, address, secret, own)
		if err == nil || errors.Is(err, ErrOtherSecret) || errors.Is(err, ErrOwnDoor) || ctx.Err() != nil {
			return link, err
		}
		failed(err)
		time.Sleep(min(time.Millisecond+time.Since(began)/8, longestPause))
	}
}
