//go:build cgo

package ucx

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/farside/farside/internal/transport/carrier"
	ct "github.com/farside/farside/internal/transport/carrier/carriertest"
)

func TestMain(m *testing.M) {
	ct.KeepUCXOnLoopback()
	m.Run()
}

func start(t *testing.T) carrier.Carrier {
	c, err := New(false)
	if err != nil {
		ct.Missing(t, err)
	}
	t.Cleanup(c.Close)
	return c
}

func links(t *testing.T, a, b carrier.Carrier) (onA, onB carrier.Link) {
	accepted, dialled := ct.Sessions(t, 1)
	return ct.BareLinks(t, a, b, accepted, dialled)
}

func TestMissingLibraryIsNamed(t *testing.T) {
	if err := loadLibrary("libabsent.so.0"); err == nil || !strings.HasPrefix(err.Error(), "cannot load UCX: libabsent.so.0: ") {
		t.Errorf("got %v", err)
	}
}

func TestTCPTransportIsUsedOnlyOnRequest(t *testing.T) {
	start(t)
	t.Setenv("UCX_TLS", "")
	ct.Check(t, os.Unsetenv("UCX_TLS"))
	if c, err := New(false); err == nil {
		defer c.Close()
		if !DevicePresent() {
			t.Error("started with neither a device nor UCX_TLS")
		}
	} else if !strings.HasPrefix(err.Error(), "cannot start UCX: ") {
		t.Error(err)
	}
}

// It runs in a new process, where UCX is not loaded yet.
func TestProcessIsLeftAlone(t *testing.T) {
	if os.Getenv("FRESH_PROCESS") == "" {
		start(t)
		cmd := exec.CommandContext(ct.Context(t), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "FRESH_PROCESS=1", "GORACE=atexit_sleep_ms=0")
		if out, err := cmd.CombinedOutput(); err != nil || bytes.Contains(out, []byte("UCX")) {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	read := func(name string) string {
		b, _ := os.ReadFile(name) // a thread may have ended
		return string(b)
	}
	if strings.Contains(read("/proc/self/maps"), "libuc") {
		t.Error("loaded before New")
	}
	before := signalHandlers()
	ct.Links(t, start(t), start(t), 1)
	if after := signalHandlers(); after != before {
		t.Errorf("signal handlers went from %x to %x", before, after)
	}
	for _, name := range []string{"UCX_MEM_EVENTS", "UCX_TCP_TX_SEG_SIZE"} {
		_, before := os.LookupEnv(name)
		if _, after := getenv(name); after != before {
			t.Errorf("%s stayed set", name)
		}
	}
	threads, _ := filepath.Glob("/proc/self/task/*/status")
	found := false
	for _, thread := range threads {
		if m := regexp.MustCompile(`(?s)^Name:\tasync.*SigBlk:\t(\w+)`).FindStringSubmatch(read(thread)); m != nil {
			found = true
			blocked, _ := strconv.ParseUint(m[1], 16, 64)
			for _, signal := range []unix.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGALRM, unix.SIGUSR1, unix.SIGCHLD} {
				if blocked>>(signal-1)&1 == 0 {
					t.Errorf("the library's thread takes %v", signal)
				}
			}
		}
	}
	if !found {
		t.Error("found no thread of the library's")
	}
}

func TestMessagesNeedTheTokenAndMayComeInAnyOrder(t *testing.T) {
	a, b := start(t), start(t)
	onA, onB := links(t, a, b)
	l := onA.(*link)
	inject := func(to token, offset uint64, body string) {
		head := (&header{token: to, offset: l.sent + offset}).encode()
		l.endpoint.send(&head, []byte(body))
	}
	nearly := l.theirs
	nearly[15]++
	for _, wrong := range []token{{}, l.mine, nearly} {
		inject(wrong, 0, "forged")
	}
	inject(l.theirs, 3, "def")
	inject(l.theirs, 0, "abc")
	buffer := make([]byte, 100)
	var n int
	var err error
	receive := func() bool {
		a.Ready(nil)
		n, err = onB.Receive(buffer)
		return n > 0 || err != nil
	}
	ct.Until(t, "bytes", receive)
	if string(buffer[:n]) != "abcdef" {
		t.Fatalf("got %q, %v", buffer[:n], err)
	}
	inject(l.theirs, 6+window, "x")
	ct.Until(t, "an error", receive)
	if err == nil || !strings.Contains(err.Error(), fmt.Sprint("offset ", l.sent+6+window)) {
		t.Errorf("got %q, %v", buffer[:n], err)
	}
}

func TestTinySendsToAnAbsentPeerBecomeBacklog(t *testing.T) {
	onA, _ := links(t, start(t), start(t))
	backlog, sends := 0, 0
	for ; backlog == 0 && sends < window/2; sends++ {
		var err error
		backlog, err = onA.Send([]byte{1})
		ct.Check(t, err)
	}
	if pending := onA.(*link).endpoint.pending(); backlog == 0 || pending > maxPending {
		t.Errorf("after %d sends the backlog is %d, and UCX holds %d", sends, backlog, pending)
	}
}

func TestCheckReportsAFailedEndpointWhoseSessionLives(t *testing.T) {
	a, b := start(t), start(t)
	onA, onB := links(t, a, b)
	l, peer := onA.(*link), onB.(*link)
	defer peer.session.Close()
	peer.session = nil // so that it outlives the worker
	b.Close()
	ct.Until(t, "the endpoint to fail", func() bool {
		_, _ = onA.Send([]byte{1})
		a.Ready(nil)
		return l.endpoint.err() != nil
	})
	ct.Check(t, onA.Check())
	l.failedAt = time.Now().Add(-closingTime)
	if err := onA.Check(); err == nil || !strings.HasPrefix(err.Error(), "UCX: ") {
		t.Errorf("got %v", err)
	}
}

func TestOpenFailsWhenThePeerLeavesHalfWay(t *testing.T) {
	a, b := start(t), start(t).(*ucxCarrier)
	accepted, dialled := ct.Sessions(t, 1)
	left := make(chan error)
	go func() {
		l := &link{carrier: b}
		err := b.introduce(l, dialled)
		l.Close()
		dialled.Abandon()
		left <- err
	}()
	if _, err := a.Open(accepted); err == nil || !strings.HasPrefix(err.Error(), "connecting over UCX: ") {
		t.Errorf("got %v", err)
	}
	ct.Check(t, <-left)
}

func TestOptionalCarrierFallsBackToTCP(t *testing.T) {
	a, b := start(t).(*ucxCarrier), start(t).(*ucxCarrier)
	a.optional, b.optional = true, true
	b.plain[99] = false // as after a failure, which only this end knows of
	onA, onB := ct.Links(t, a, b, 1)
	_, err := onA.Send([]byte("over TCP"))
	ct.Check(t, err)
	ct.Until(t, "Ready", func() bool { return slices.Equal(b.Ready(make([]int32, 0, 2)), []int32{0}) })
	buffer := make([]byte, 100)
	if n, err := onB.Receive(buffer); string(buffer[:n]) != "over TCP" || len(a.byToken) > 0 {
		t.Errorf("got %q, %v, with %d links on UCX", buffer[:n], err, len(a.byToken))
	}
}

func TestOpenRefusesAPeerOnAnotherCarrier(t *testing.T) {
	accepted, dialled := ct.Sessions(t, 1)
	_, err := dialled.Write(make([]byte, 100))
	ct.Check(t, err)
	if _, err := start(t).Open(accepted); err == nil || err.Error() != "the peer is not using UCX" {
		t.Errorf("got %v", err)
	}
}

func TestStreamRestoresAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want, got []byte
		var spans [][2]int
		for _, body := range rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "bodies") {
			spans = append(spans, [2]int{len(want), len(want) + len(body)})
			want = append(want, body...)
		}
		var in incoming
		for _, span := range rapid.Permutation(spans).Draw(t, "order") {
			if err := in.add(uint64(span[0]), want[span[0]:span[1]]); err != nil {
				t.Fatal(err)
			}
			b := make([]byte, rapid.IntRange(0, 20).Draw(t, "read"))
			got = append(got, b[:in.read(b)]...)
		}
		if got = append(got, in.Bytes()...); !bytes.Equal(got, want) || len(in.early) > 0 || in.earlyBytes != 0 {
			t.Fatalf("got %v, want %v, with %d bytes held back", got, want, in.earlyBytes)
		}
	})
}

func FuzzMessage(f *testing.F) {
	for _, offset := range []uint64{0, 1, window, 1<<64 - 1} {
		head := (&header{offset: offset, received: 2, consumed: 1, awaited: 3}).encode()
		f.Add(append(head[:], "body"...))
	}
	f.Add([]byte("short"))
	f.Fuzz(func(t *testing.T, message []byte) {
		h, body, ok := decode(message)
		if head := h.encode(); ok && !bytes.Equal(slices.Concat(head[:], body), message) {
			t.Fatalf("decoded %+v", h)
		}
		var in incoming
		if err := in.add(h.offset, body); err == nil && len(body) > 0 && (h.offset > window || h.offset+uint64(len(body)) > window) {
			t.Fatalf("took %d bytes at %d", len(body), h.offset)
		}
	})
}
