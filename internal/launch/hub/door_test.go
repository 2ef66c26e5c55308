package hub

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/must"
)

const (
	secret   = "sixteen or more bytes"
	patience = time.Minute
)

func openDoor(t *testing.T) (d *Door, address string) {
	t.Helper()
	d = must.Get(OpenDoor("127.0.0.1:0", secret, 2))
	t.Cleanup(d.Close)
	return d, d.listener.Addr().String()
}

func within[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func TestIdleAndGarbledCallersKeepNoNodeOut(t *testing.T) {
	d, address := openDoor(t)
	for i := range 2 * spareCallers {
		conn := must.Get(net.Dial("tcp", address))
		defer conn.Close()
		if i%2 == 0 {
			_, _ = conn.Write([]byte("GET / HTTP/1.1\r\n\r\n"))
		}
	}
	if _, err := Call(t.Context(), address, secret+"!", nil); !errors.Is(err, ErrOtherSecret) {
		t.Errorf("a caller with another secret got %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	link := must.Get(KeepCalling(ctx, address, secret, nil, func(error) {}))
	defer link.Close()
	link.Introduce(Hello{Node: 1, Host: "beta"})
	if c := within(t, d.Callers); c.name != "node 1 (beta)" {
		t.Errorf("the first caller is %q", c.name)
	}
}

// A relay ends the node's TLS, and passes what it reads to the door in a session of its own.
func TestAProofCannotBePassedOn(t *testing.T) {
	_, address := openDoor(t)
	other, _ := openDoor(t)
	relay := must.Get(tls.Listen("tcp", "127.0.0.1:0", other.tls))
	defer relay.Close()
	seen := make(chan []byte, 1)
	go func() {
		node, door := must.Get(relay.Accept()), must.Get(tls.Dial("tcp", address, &tls.Config{InsecureSkipVerify: true}))
		defer node.Close()
		defer door.Close()
		var all bytes.Buffer
		must.Get(io.CopyN(io.MultiWriter(door, &all), node, 32))
		_, _ = io.Copy(io.MultiWriter(node, &all), door) // until the door closes
		seen <- all.Bytes()
	}()
	if _, err := Call(t.Context(), relay.Addr().String(), secret, nil); !errors.Is(err, ErrOtherSecret) {
		t.Errorf("the node got %v", err)
	}
	if all := within(t, seen); bytes.Contains(all, []byte(secret)) || !bytes.Equal(all[32:], make([]byte, 32)) {
		t.Errorf("the relay saw %q", all)
	}
}

func TestAnotherVersionIsNamed(t *testing.T) {
	d, address := openDoor(t)
	outcomes := make(chan Outcome, 1)
	go func() { outcomes <- New(Config{Nodes: 1, Callers: d.Callers}).Run() }()
	link := must.Get(Call(t.Context(), address, secret, nil))
	link.Send("9.9.9 (protocol 99)")
	link.Send("node 1 (beta)")
	refusal, _ := within(t, link.In).(string)
	link.Close()
	report := within(t, outcomes).Report(Terms{})
	if report != "farside: "+refusal+"\n" || !strings.HasPrefix(refusal, "node 1 (beta) has Farside's version 9.9.9 (protocol 99), but node 0 has "+version()) {
		t.Errorf("the node was told %q, and the user %q", refusal, report)
	}
}
