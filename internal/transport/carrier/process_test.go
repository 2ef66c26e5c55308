package carrier_test

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/transport/carrier"
	ct "github.com/farside/farside/internal/transport/carrier/carriertest"
)

const peerBytes = 3 << 19

// runPeer sends back peerBytes, and returns without closing anything once they are delivered.
func runPeer(kind, address, hexKey string) error {
	c, err := carriers[kind]()
	id, idErr := carrier.NewIdentity(2)
	key, keyErr := hex.DecodeString(hexKey)
	if err = errors.Join(err, idErr, keyErr); err != nil {
		return err
	}
	s, err := id.Dial(context.Background(), 0, carrier.Fingerprint(key), []netip.AddrPort{netip.MustParseAddrPort(address)}, 1)
	if err != nil {
		return err
	}
	l, err := c.Open(s)
	if err != nil {
		return err
	}
	data := pattern(0, peerBytes)
	for err = expect(c, l, data); err == nil; data = nil {
		_, err = l.Send(data)
		if l.Delivered() {
			break
		}
		sleep(c, time.Millisecond)
	}
	return err
}

func startPeer(t *testing.T, p pair) (*exec.Cmd, carrier.Link) {
	server := ct.Serve(t, func(int, carrier.Fingerprint) bool { return true })
	cmd := exec.CommandContext(ct.Context(t), os.Args[0], "peer", p.kind, server.Address.String(), hex.EncodeToString(server.Key[:]))
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	ct.Check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait()
		left, _ := filepath.Glob(fmt.Sprintf("/dev/shm/%d:%d:*", cmd.Process.Pid, os.Getuid())) // by libfabric's shm, as the peer closes nothing
		for _, name := range left {
			_ = os.Remove(name)
		}
	})
	l, err := p.a.Open(server.Next(t))
	ct.Check(t, err)
	t.Cleanup(l.Close)
	return cmd, l
}

func TestStoppedPeerResumesAndItsBytesSurviveItsExit(t *testing.T) {
	eachCarrier(t, func(t *testing.T, p pair) {
		cmd, l := startPeer(t, p)
		ct.Check(t, cmd.Process.Signal(unix.SIGSTOP))
		ct.Check(t, unix.Waitid(unix.P_PID, cmd.Process.Pid, new(unix.Siginfo), unix.WSTOPPED, nil))
		data := pattern(0, peerBytes)
		for i := range 1000 {
			send(t, l, data[i:i+1])
		}
		send(t, l, data[1000:])
		if l.Delivered() {
			t.Error("a stopped peer took everything")
		}
		ct.Check(t, l.Check())
		ct.Check(t, cmd.Process.Signal(unix.SIGCONT))
		var got []byte
		var err error
		ct.Until(t, "the end", func() bool {
			send(t, l, nil)
			sleep(p.a, time.Millisecond)
			err = drain(l, &got)
			return err != nil
		})
		if !errors.Is(err, io.EOF) || string(got) != string(data) {
			t.Errorf("got %d of %d bytes, then %v", len(got), len(data), err)
		}
		ct.Check(t, cmd.Wait())
	})
}

func TestKilledPeerWakesASleeperWithEOF(t *testing.T) {
	eachCarrier(t, func(t *testing.T, p pair) {
		cmd, l := startPeer(t, p)
		send(t, l, pattern(0, peerBytes-1))
		ct.Check(t, cmd.Process.Kill())
		if err := expect(p.a, l, []byte("nothing")); !errors.Is(err, io.EOF) {
			t.Errorf("got %v, want EOF", err)
		}
		if send(t, l, []byte("more")) != 0 || !l.Delivered() {
			t.Error("bytes wait for a dead peer")
		}
	})
}
