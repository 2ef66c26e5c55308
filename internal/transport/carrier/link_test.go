package carrier_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/transport/carrier"
	ct "github.com/farside/farside/internal/transport/carrier/carriertest"
	"github.com/farside/farside/internal/transport/carrier/fabric"
	"github.com/farside/farside/internal/transport/carrier/libfabric"
	"github.com/farside/farside/internal/transport/carrier/ucx"
)

var carriers = map[string]func() (carrier.Carrier, error){
	"tcp": func() (carrier.Carrier, error) { return carrier.NewTCP() },
	"ucx": over(ucx.New),

	"libfabric-tcp": overLibfabric("tcp"),
	"libfabric-shm": overLibfabric("shm"),
}

// overLibfabric names both providers, as the library forgets all but those that it is first told of.
func overLibfabric(provider string) func() (carrier.Carrier, error) {
	return over(func(o fabric.Options) (fabric.Provider, error) {
		_ = os.Setenv("FI_PROVIDER", provider+",tcp,shm")
		p, err := libfabric.New(o)
		if err == nil && !strings.Contains(p.Traits().Name, provider) {
			p.Close(false)
			return nil, errors.New("libfabric lacks its provider " + provider)
		}
		return p, err
	})
}

func over(start func(o fabric.Options) (fabric.Provider, error)) func() (carrier.Carrier, error) {
	return func() (carrier.Carrier, error) {
		p, err := start(fabric.Options{OneSided: true})
		if err != nil {
			return nil, err
		}
		return fabric.New(p, false)
	}
}

func TestMain(m *testing.M) {
	ct.KeepFabricsOnLoopback()
	if len(os.Args) > 1 && os.Args[1] == "peer" {
		if err := runPeer(os.Args[2], os.Args[3], os.Args[4]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	m.Run()
}

// A pair is two carriers of one kind, with a link between PE 0 on a and PE 1 on b.
type pair struct {
	kind     string
	a, b     carrier.Carrier
	onA, onB carrier.Link
}

func eachCarrier(t *testing.T, test func(*testing.T, pair)) {
	for kind, create := range carriers {
		t.Run(kind, func(t *testing.T) {
			p := pair{kind: kind}
			for _, c := range []*carrier.Carrier{&p.a, &p.b} {
				var err error
				if *c, err = create(); err != nil {
					ct.Missing(t, err)
				}
				t.Cleanup((*c).Close)
			}
			p.onA, p.onB = ct.Links(t, p.a, p.b, 1)
			test(t, p)
		})
	}
}

func pattern(seed, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(b)
	return b
}

var ready = ct.Ready

// sleep reports false if the carrier's descriptor stayed quiet for the whole time.
func sleep(c carrier.Carrier, limit time.Duration) bool {
	for fd := c.Arm(); ; {
		if n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(limit.Milliseconds())); !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// await waits as a progress thread does, so that a lost wake-up is an error.
func await(c carrier.Carrier) ([]int32, error) {
	for deadline := time.Now().Add(ct.Patience); ; {
		if peers := ready(c); len(peers) > 0 {
			return peers, nil
		}
		if !sleep(c, ct.Patience) || time.Now().After(deadline) {
			return nil, errors.New("never woken")
		}
	}
}

func drain(l carrier.Link, got *[]byte) error {
	var b [8 << 10]byte
	for {
		n, err := l.Receive(b[:])
		*got = append(*got, b[:n]...)
		if n == 0 {
			return err
		}
	}
}

func expect(c carrier.Carrier, l carrier.Link, want []byte) error {
	var got []byte
	for len(got) < len(want) {
		if _, err := await(c); err != nil {
			return err
		}
		if err := drain(l, &got); err != nil && len(got) < len(want) {
			return err
		}
	}
	if !bytes.Equal(got, want) {
		return fmt.Errorf("got %d bytes that are not the %d sent", len(got), len(want))
	}
	return nil
}

func send(t *testing.T, l carrier.Link, b []byte) int {
	t.Helper()
	backlog, err := l.Send(b)
	ct.Check(t, err)
	return backlog
}

// exchange sends out in pieces of random sizes, while it receives want in others.
func exchange(c carrier.Carrier, l carrier.Link, out, want []byte) error {
	random := rand.New(rand.NewPCG(uint64(out[0]), 0))
	size := func() int { return random.IntN(1 << random.IntN(19)) }
	buffer := make([]byte, 1<<18)
	for deadline := time.Now().Add(ct.Patience); time.Now().Before(deadline); {
		n := min(size(), len(out))
		if _, err := l.Send(out[:n]); err != nil {
			return err
		}
		out = out[n:]
		for n = 1; n > 0; want = want[n:] {
			var err error
			if n, err = l.Receive(buffer[:1+size()]); err != nil {
				return err
			}
			if !bytes.HasPrefix(want, buffer[:n]) {
				return fmt.Errorf("wrong bytes, %d from the end", len(want))
			}
		}
		if len(out) == 0 {
			if len(want) == 0 && l.Delivered() {
				return l.Check()
			}
			sleep(c, time.Millisecond)
		}
	}
	return fmt.Errorf("stuck with %d bytes to send and %d to receive", len(out), len(want))
}

// tend keeps a carrier moving in the background until the test ends, without reading.
func tend(t *testing.T, c carrier.Carrier) {
	var wg sync.WaitGroup
	t.Cleanup(wg.Wait)
	wg.Go(func() {
		for t.Context().Err() == nil {
			if len(ready(c)) > 0 {
				time.Sleep(time.Millisecond)
			}
			sleep(c, 10*time.Millisecond)
		}
	})
}

func together(t *testing.T, jobs ...func() error) {
	var wg sync.WaitGroup
	for _, job := range jobs {
		wg.Go(func() {
			if err := job(); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}

func bothWays(p pair, onA, onB carrier.Link, seed, n int) []func() error {
	there, back := pattern(2*seed, n), pattern(2*seed+1, n)
	return []func() error{
		func() error { return exchange(p.a, onA, there, back) },
		func() error { return exchange(p.b, onB, back, there) },
	}
}

func TestBytesCrossInOrderBothWaysAtOnce(t *testing.T) {
	eachCarrier(t, func(t *testing.T, p pair) {
		tend(t, p.a)
		tend(t, p.b)
		together(t, bothWays(p, p.onA, p.onB, 0, 3<<20)...)
	})
}

func TestLinksOpenRunAndCloseConcurrently(t *testing.T) {
	eachCarrier(t, func(t *testing.T, p pair) {
		tend(t, p.a)
		tend(t, p.b)
		var wg sync.WaitGroup
		defer wg.Wait()
		for rank := 2; rank < 10; rank++ {
			onA, onB := ct.Links(t, p.a, p.b, rank)
			wg.Go(func() {
				together(t, bothWays(p, onA, onB, rank, rank<<15)...)
				onA.Close()
				onB.Close()
			})
		}
	})
}

func TestReceiverThatDoesNotReadCausesBacklog(t *testing.T) {
	eachCarrier(t, func(t *testing.T, p pair) {
		data, backlog := pattern(0, 10<<20), 0
		for piece := range slices.Chunk(data, 64<<10) {
			backlog = send(t, p.onA, piece)
			ready(p.b)
		}
		if backlog < len(data)/4 || p.onA.Delivered() {
			t.Fatalf("backlog %d of %d bytes, Delivered %v", backlog, len(data), p.onA.Delivered())
		}
		ct.Check(t, p.onA.Check())
		var got []byte
		ct.Until(t, "the backlog to clear", func() bool {
			ready(p.b)
			ct.Check(t, drain(p.onB, &got))
			return send(t, p.onA, nil) == 0 && p.onA.Delivered() && len(got) >= len(data)
		})
		if !bytes.Equal(got, data) {
			t.Error("the bytes differ")
		}
	})
}

func TestNoWakeUpIsLost(t *testing.T) {
	eachCarrier(t, func(t *testing.T, p pair) {
		// These take events from under the sleepers.
		stop := make(chan struct{})
		go together(t, func() error {
			for {
				select {
				case <-stop:
					return nil
				case <-time.After(50 * time.Microsecond):
					ready(p.a)
					ready(p.b)
				}
			}
		})
		defer func() { stop <- struct{}{} }()
		play := func(c carrier.Carrier, l carrier.Link, turn int) func() error {
			return func() (err error) {
				for i := 0; i < 1000 && err == nil; i++ {
					ball := pattern(i, 1+i*i%20000)
					if i%2 == turn {
						_, err = l.Send(ball)
					} else {
						err = expect(c, l, ball)
					}
				}
				return err
			}
		}
		together(t, play(p.a, p.onA, 0), play(p.b, p.onB, 1))
	})
}

func TestDescriptorIsQuietUntilBytesComeWhoeverTakesThem(t *testing.T) {
	eachCarrier(t, func(t *testing.T, p pair) {
		tend(t, p.a)
		for range 3 {
			if p.kind != "libfabric-shm" { // which has no descriptor, and so takes naps
				ct.Until(t, "quiet", func() bool { return !sleep(p.b, 20*time.Millisecond) })
			}
			fd := p.b.Arm()
			send(t, p.onA, []byte("x"))
			ct.Until(t, "Ready", func() bool { return slices.Equal(ready(p.b), []int32{0}) })
			if n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0); n != 1 {
				t.Fatalf("a sleeper would not wake: %d, %v", n, err)
			}
			ct.Check(t, expect(p.b, p.onB, []byte("x")))
		}
	})
}

func TestBytesRightBehindAGreetingAreAnnounced(t *testing.T) {
	c, err := carrier.NewTCP()
	ct.Check(t, err)
	defer c.Close()
	other, err := carrier.NewTCP()
	ct.Check(t, err)
	defer other.Close()
	accepted, dialled := ct.Sessions(t, 1)
	_, err = dialled.Write([]byte("hello"))
	ct.Check(t, err)
	sender, err := other.Open(dialled)
	ct.Check(t, err)
	defer sender.Close()
	send(t, sender, []byte("first"))
	_, err = io.ReadFull(accepted, make([]byte, len("hello")))
	ct.Check(t, err)
	l, err := c.Open(accepted)
	ct.Check(t, err)
	defer l.Close()
	ct.Check(t, expect(c, l, []byte("first")))
}

func TestEndComesAfterDeliveredBytes(t *testing.T) {
	for _, unread := range []int{0, 100} { // which turns the close into a reset
		eachCarrier(t, func(t *testing.T, p pair) {
			data := pattern(0, 30000)
			send(t, p.onB, data[:unread])
			send(t, p.onA, data)
			ct.Until(t, "Delivered", func() bool { ready(p.b); return p.onA.Delivered() })
			p.onA.Close()
			ct.Until(t, "sending to give up", func() bool { return send(t, p.onB, data) == 0 && p.onB.Delivered() })
			var got []byte
			var err error
			for err == nil {
				_, err = await(p.b)
				ct.Check(t, err)
				err = drain(p.onB, &got)
			}
			if !errors.Is(err, io.EOF) || !bytes.Equal(got, data) {
				t.Errorf("got %d of %d bytes, then %v", len(got), len(data), err)
			}
			ct.Check(t, p.onB.Check())
			p.onB.Close()
			if peers := ready(p.b); len(peers) > 0 {
				t.Errorf("closed links are ready: %v", peers)
			}
		})
	}
}

func TestReadyTakesTurnsAmongManyLinks(t *testing.T) {
	eachCarrier(t, func(t *testing.T, p pair) {
		tend(t, p.b)
		links := map[int32]carrier.Link{}
		for rank := 2; rank < 26; rank++ {
			onA, onB := ct.Links(t, p.a, p.b, rank)
			links[int32(rank)] = onA
			send(t, onB, pattern(rank, 100))
		}
		seen := map[int32]bool{}
		ct.Until(t, "every link's turn", func() bool {
			peers, err := await(p.a)
			ct.Check(t, err)
			for _, peer := range peers {
				seen[peer] = true
			}
			return len(seen) == len(links)
		})
		if got, _ := p.a.Ready([]int32{7}, false); len(got) != 1 {
			t.Errorf("Ready went beyond its room: %v", got)
		}
		for peer := range seen {
			ct.Check(t, expect(p.a, links[peer], pattern(int(peer), 100)))
		}
	})
}

func TestTransfersReachExposedMemory(t *testing.T) {
	eachCarrier(t, func(t *testing.T, p pair) {
		from, to := p.onA.OneSided(), p.onB.OneSided()
		if (from == nil) != (p.kind == "tcp") {
			t.Fatalf("OneSided gives %v", from)
		}
		if from == nil {
			return
		}
		tend(t, p.b) // as software stands in for the device
		for _, size := range []int{1, 8, 5000, 1 << 20} {
			memory, data, got := make([]byte, size+2), pattern(size, size), make([]byte, size+2)
			key, withdraw := to.Expose(memory)
			window := from.Import(key)
			move := func(start func(int, []byte) int, offset int, local []byte) {
				ct.Until(t, "the transfer", func() bool {
					n := start(offset, local)
					offset, local = offset+n, local[n:]
					return ct.HasFinished(p.a, from) && len(local) == 0
				})
			}
			move(window.Put, 1, data)
			move(window.Get, 0, got)
			if want := slices.Concat([]byte{0}, data, []byte{0}); !bytes.Equal(memory, want) || !bytes.Equal(got, want) {
				t.Errorf("wrong bytes in a transfer of %d", size)
			}
			window.Close()
			withdraw()
		}
	})
}
