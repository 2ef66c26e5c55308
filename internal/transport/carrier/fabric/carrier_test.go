package fabric

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	ct "github.com/farside/farside/internal/transport/carrier/carriertest"
)

func start(t *testing.T, p *mockProvider) *fabricCarrier {
	c, err := New(p, false)
	ct.Check(t, err)
	t.Cleanup(c.Close)
	return c.(*fabricCarrier)
}

func twoCarriers(t *testing.T, seed uint64, pins bool) (a, b *fabricCarrier) {
	f := newMockFabric(seed)
	return start(t, f.add(pins)), start(t, f.add(pins))
}

func join(t *testing.T, a, b *fabricCarrier, rank int) (onA, onB *link) {
	x, y := ct.Links(t, a, b, rank)
	return x.(*link), y.(*link)
}

func poll(carriers ...*fabricCarrier) {
	for _, c := range carriers {
		c.Ready(nil, false)
	}
}

func pattern(seed uint64, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(b)
	return b
}

// Three carriers send each other bytes in random steps, past the point where the counts in headers wrap around.
func TestStreamsSurviveAnyOrder(t *testing.T) {
	type stream struct {
		from, to        *link
		unsent, unheard []byte
	}
	for seed := range uint64(4) {
		f, random := newMockFabric(seed), rand.New(rand.NewPCG(seed, 1))
		carriers := []*fabricCarrier{start(t, f.add(false)), start(t, f.add(false)), start(t, f.add(false))}
		var streams []*stream
		for i, c := range carriers {
			x, y := join(t, c, carriers[(i+1)%3], i+1)
			ct.Until(t, "quiet", func() bool {
				return x.Delivered() && y.Delivered() && len(f.providers[i].inbox)+len(f.providers[(i+1)%3].inbox) == 0
			})
			for _, l := range []*link{x, y} {
				const skipped = 1<<32 - window
				for _, count := range []*int64{&l.sent, &l.asked, &l.peerReceived, &l.peerConsumed, &l.peerAsked, &l.toldReceived, &l.toldConsumed, &l.in.received, &l.in.consumed} {
					*count += skipped
				}
				data := pattern(uint64(len(streams)), 3*window)
				streams = append(streams, &stream{l, map[*link]*link{x: y, y: x}[l], data, data})
			}
		}
		size := func() int { return 1 + random.IntN(1<<random.IntN(18)) }
		ct.Until(t, "all bytes", func() bool {
			switch s := streams[random.IntN(len(streams))]; random.IntN(3) {
			case 0:
				n := min(size(), len(s.unsent))
				_, err := s.from.Send(s.unsent[:n])
				ct.Check(t, err)
				s.unsent = s.unsent[n:]
			case 1:
				poll(s.to.carrier)
			default:
				b := make([]byte, size())
				n, err := s.to.Receive(b)
				if err != nil || !bytes.HasPrefix(s.unheard, b[:n]) {
					t.Fatalf("seed %d: wrong bytes, %d from the end: %v", seed, len(s.unheard), err)
				}
				s.unheard = s.unheard[n:]
			}
			return !slices.ContainsFunc(streams, func(s *stream) bool { return len(s.unheard) > 0 || !s.from.Delivered() })
		})
	}
}

func TestMessagesNeedTheTokenAndRoom(t *testing.T) {
	a, b := twoCarriers(t, 0, false)
	l, onB := join(t, a, b, 1)
	inject := func(to token, offset int64, body string) {
		header{token: to, count: uint32(l.sent + offset)}.encode(&l.head)
		l.endpoint.Send(&l.head, []byte(body))
	}
	for _, wrong := range []token{0, l.mine, l.theirs + 2} {
		inject(wrong, 0, "forged")
	}
	inject(l.theirs, 0, "abc")
	buffer := make([]byte, 100)
	var n int
	var err error
	receive := func() bool {
		poll(b)
		n, err = onB.Receive(buffer)
		return n > 0 || err != nil
	}
	ct.Until(t, "bytes", receive)
	if string(buffer[:n]) != "abc" {
		t.Fatalf("got %q, %v", buffer[:n], err)
	}
	inject(l.theirs, 3+window, "x")
	ct.Until(t, "an error", receive)
	if err == nil || !strings.Contains(err.Error(), fmt.Sprint("offset ", l.sent+3+window)) {
		t.Errorf("got %q, %v", buffer[:n], err)
	}
}

func TestTinySendsToAnAbsentPeerBecomeBacklog(t *testing.T) {
	a, b := twoCarriers(t, 0, false)
	l, _ := join(t, a, b, 1)
	backlog := 0
	for range 10 * maxPending {
		var err error
		backlog, err = l.Send([]byte{1})
		ct.Check(t, err)
	}
	if pending := l.endpoint.Pending(); backlog == 0 || pending > maxPending {
		t.Errorf("the backlog is %d, and the provider holds %d", backlog, pending)
	}
}

func TestCheckReportsAFailedEndpointWhoseSessionLives(t *testing.T) {
	a, b := twoCarriers(t, 0, false)
	l, _ := join(t, a, b, 1)
	broken := errors.New("Mock: broken")
	l.endpoint.(*mockEndpoint).err = broken
	ct.Check(t, l.Check())
	l.failedAt = time.Now().Add(-closingTime)
	if err := l.Check(); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestProviderWithNoDescriptorIsPolled(t *testing.T) {
	a, b := twoCarriers(t, 0, false)
	join(t, a, b, 1)
	ct.Until(t, "rest", func() bool {
		a.Arm()
		b.Arm()
		return a.nap == longestNap
	})
	ct.Until(t, "a wake-up", func() bool {
		n, _ := unix.Poll([]unix.PollFd{{Fd: int32(a.epoll), Events: unix.POLLIN}}, 100)
		return n > 0
	})
}

func TestOpenFailsWhenThePeerLeavesHalfWay(t *testing.T) {
	a, b := twoCarriers(t, 0, false)
	accepted, dialled := ct.Sessions(t, 1)
	left := make(chan error)
	go func() {
		l := &link{carrier: b}
		err := b.introduce(l, dialled)
		l.Close()
		dialled.Abandon()
		left <- err
	}()
	if _, err := a.Open(accepted); err == nil || !strings.HasPrefix(err.Error(), "connecting over Mock: ") {
		t.Errorf("got %v", err)
	}
	ct.Check(t, <-left)
}

func TestOptionalCarrierFallsBackToTCP(t *testing.T) {
	for _, spoil := range []func(*fabricCarrier){
		func(c *fabricCarrier) { c.plain[99] = false }, // as after a failure, which only this end knows of
		func(c *fabricCarrier) { c.traits.Name = "Other" },
	} {
		a, b := twoCarriers(t, 0, false)
		a.optional, b.optional = true, true
		spoil(b)
		onA, onB := ct.Links(t, a, b, 1)
		_, err := onA.Send([]byte("over TCP"))
		ct.Check(t, err)
		ct.Until(t, "Ready", func() bool { return slices.Equal(ct.Ready(b), []int32{0}) })
		buffer := make([]byte, 100)
		if n, err := onB.Receive(buffer); string(buffer[:n]) != "over TCP" || len(a.byToken) > 0 {
			t.Errorf("got %q, %v, with %d links on the fabric", buffer[:n], err, len(a.byToken))
		}
	}
}

func TestOpenRefusesAPeerOnAnotherCarrier(t *testing.T) {
	a, _ := twoCarriers(t, 0, false)
	accepted, dialled := ct.Sessions(t, 1)
	_, err := dialled.Write(make([]byte, 100))
	ct.Check(t, err)
	if _, err := a.Open(accepted); err == nil || err.Error() != "the peer is not using Mock" {
		t.Errorf("got %v", err)
	}
}

func TestIncomingRestoresAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want, got []byte
		var spans [][2]int
		for _, body := range rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 1, -1)).Draw(t, "bodies") {
			spans = append(spans, [2]int{len(want), len(want) + len(body)})
			want = append(want, body...)
		}
		var in incoming
		for _, span := range rapid.Permutation(spans).Draw(t, "order") {
			if err := in.add(int64(span[0]), want[span[0]:span[1]]); err != nil {
				t.Fatal(err)
			}
			if rapid.Bool().Draw(t, "keep") {
				in.keep()
			}
			b := make([]byte, rapid.IntRange(0, 20).Draw(t, "read"))
			got = append(got, b[:in.read(b)]...)
		}
		in.keep()
		got = append(got, in.kept.Bytes()...)
		if !bytes.Equal(got, want) || len(in.early) > 0 || in.earlyBytes != 0 {
			t.Fatalf("got %v, want %v, with %d bytes held back", got, want, in.earlyBytes)
		}
	})
}

func FuzzMessage(f *testing.F) {
	var head [HeadSize]byte
	for _, count := range []uint32{0, 1, window, 1<<32 - 1} {
		header{asks: count == 1, count: count, consumed: 1}.encode(&head)
		f.Add(append(head[:], "body"...))
	}
	f.Add([]byte("short"))
	f.Fuzz(func(t *testing.T, message []byte) {
		h, body, ok := decode(message)
		h.encode(&head)
		if ok && !bytes.Equal(slices.Concat(head[:], body), message) {
			t.Fatalf("decoded %+v", h)
		}
		l := link{sent: 1}
		if l.note(h, body) == nil && (len(body) > 0 && int64(h.count)+int64(len(body)) > window || l.peerConsumed > 1 || l.peerReceived > 1) {
			t.Fatalf("took %+v with %d bytes", h, len(body))
		}
	})
}
