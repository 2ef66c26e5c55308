package chaos_test

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/farside/farside/access"
	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/wait"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/internal/transport/chaos"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
)

func TestMain(m *testing.M) {
	testjob.SetFlags("rapid.seed=1", "rapid.nofailfile=true", "test.timeout=5m")
	os.Exit(m.Run())
}

// A recorder stands in for the wrapped transport, and notes the operand of each atomic that arrives.
type recorder struct {
	core.Chaos
	mu      sync.Mutex
	arrived []int
}

func (*recorder) Capabilities() core.Capabilities { return core.Capabilities{} }
func (*recorder) Advance(wait.Kind) bool          { return false }
func (*recorder) Holding() bool                   { return false }
func (*recorder) Fence(string, core.ContextID)    {}
func (*recorder) Quiet(string, core.ContextID)    {}

func (r *recorder) Atomic(_ string, _ core.Target, a core.Atomic, _ []byte, _ core.Completion) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.arrived = append(r.arrived, int(a.Operand))
}

func (r *recorder) sofar() []int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.arrived)
}

// record runs body on one PE of three, with a transport that delivers to a recorder.
func record(t interface{ Fatal(...any) }, seed uint64, body func(*chaos.Transport, *recorder)) {
	err := inprocess.Run(3, inprocess.Options{}, func(pe *core.PE) error {
		if pe.Rank() == 0 {
			r := new(recorder)
			pe.Disorder(r)
			transport := chaos.Install(pe, seed)
			defer transport.Close()
			body(transport, r)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

type call struct {
	Kind string
	To   core.Target
}

var calls = rapid.Custom(func(t *rapid.T) call {
	return call{
		rapid.SampledFrom([]string{"update", "update", "update", "update", "fetch", "fence", "fence", "quiet", "advance"}).Draw(t, "kind"),
		// Contexts 1 and 17 share their records.
		core.Target{Rank: rapid.IntRange(0, 2).Draw(t, "rank"), Context: rapid.SampledFrom([]core.ContextID{0, 1, 17}).Draw(t, "context")},
	}
})

func (c call) isOperation() bool { return c.Kind == "update" || c.Kind == "fetch" }

func TestFencesAndQuietsAreKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		program := rapid.SliceOfN(calls, 20, 80).Draw(t, "program")
		arrivedAfter := make([][]int, len(program))
		var all []int
		record(t, rapid.Uint64().Draw(t, "seed"), func(transport *chaos.Transport, r *recorder) {
			for i, c := range program {
				switch a := (core.Atomic{Operand: uint64(i)}); c.Kind {
				case "update":
					transport.Atomic("call", c.To, a, nil, core.Blocking)
				case "fetch":
					transport.Atomic("call", c.To, a, make([]byte, 8), core.Blocking)
				case "fence":
					transport.Fence("call", c.To.Context)
				case "quiet":
					transport.Quiet("call", c.To.Context)
				default:
					transport.Advance(wait.Memory)
				}
				arrivedAfter[i] = r.sofar()
			}
			transport.Quiet("call", core.AllContexts)
			all = r.sofar()
		})
		for i, first := range program {
			if !first.isOperation() {
				continue
			}
			at, fenced := slices.Index(all, i), false
			if at < 0 || slices.Contains(all[at+1:], i) {
				t.Fatalf("call %d did not arrive exactly once: %v", i, all)
			}
			for j := i + 1; j < len(program); j++ {
				later := program[j]
				if later.To.Context != first.To.Context {
					continue
				}
				fenced = fenced || later.Kind == "fence"
				mustBeThere := later.Kind == "quiet" || later.Kind == "fence" && first.To.Rank == 0
				if mustBeThere && !slices.Contains(arrivedAfter[j], i) || fenced && later.isOperation() && later.To == first.To && slices.Index(all, j) < at {
					t.Fatalf("call %d comes too late for call %d: %v", i, j, all)
				}
			}
		}
	})
}

func TestASeedRepeatsItsChoices(t *testing.T) {
	order := func(seed uint64) (arrived []int) {
		// The choices show in the order only if the courier takes no wave in the midst of them.
		for disturbed := true; disturbed; {
			record(t, seed, func(transport *chaos.Transport, r *recorder) {
				for i := range 40 {
					transport.Atomic("call", core.Target{Rank: 1, At: heap.Ref(8 * i)}, core.Atomic{Operand: uint64(i)}, nil, core.Blocking)
				}
				disturbed = len(r.sofar()) > 0
				transport.Quiet("call", core.DefaultContext)
				arrived = r.sofar()
			})
		}
		return arrived
	}
	if first, again, other := order(1), order(1), order(2); !slices.Equal(first, again) || slices.Equal(first, other) || slices.IsSorted(first) {
		t.Errorf("seed 1 gives %v and %v, and seed 2 %v", first, again, other)
	}
}

func TestASenderNeedMakeNoFurtherCall(t *testing.T) {
	for _, hostOf := range []func(int) int{nil, func(rank int) int { return rank }} {
		received := make(chan struct{})
		err := inprocess.Run(2, inprocess.Options{HostOf: hostOf, Chaos: env.Seed{IsSet: true}}, func(p *core.PE) error {
			pe := mem.Cast[shmem.PE](p)
			a := must.Get(shmem.Alloc[int](pe, 1))
			if pe.Rank() == 1 {
				shmem.WaitUntil(a, 0, shmem.EQ, 1)
				close(received)
				return nil
			}
			shmem.Store(a.On(1), 0, 1)
			select {
			case <-received:
			case <-time.After(time.Minute):
				pe.Exit(1)
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestAFenceOrdersPutsBeforeDirectStores(t *testing.T) {
	for _, pointerFirst := range []bool{true, false} {
		shmemtest.Run(t, 2, func(pe *shmem.PE) {
			a := must.Get(shmem.Alloc[int](pe, 2))
			if pe.Rank() == 1 {
				shmem.WaitUntil(a, 1, shmem.EQ, 1)
				if a.Local()[0] != 7 {
					t.Errorf("the store overtook the put (pointer taken first: %v)", pointerFirst)
				}
				return
			}
			if pointerFirst {
				a.On(1).Direct()
			}
			a.On(1).Set(0, 7)
			pe.Fence()
			direct, _ := a.On(1).Direct()
			access.StoreRelease(&direct[1], 1)
		}, shmemtest.Chaos(1))
	}
}

func TestHeldMemoryIsBounded(t *testing.T) {
	shmemtest.Run(t, 1, func(pe *shmem.PE) {
		block := make([]byte, 4<<20)
		a := must.Get(shmem.Alloc[byte](pe, len(block))).On(0)
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		for range 10 {
			a.Put(0, block)
		}
		for i := range 200_000 {
			a.Set(i, 1)
		}
		runtime.GC()
		runtime.ReadMemStats(&after)
		if grown := int64(after.HeapAlloc) - int64(before.HeapAlloc); grown > 4<<20 {
			t.Errorf("the heap has grown by %d bytes", grown)
		}
	}, shmemtest.Chaos(1))
}

func TestGoArraysStayZeroed(t *testing.T) {
	shmemtest.Run(t, 2, func(pe *shmem.PE) {
		must.Get(shmem.Alloc[byte](pe, 1000)).Free()
		a := must.Get(shmem.Alloc[byte](pe, 500))
		for _, n := range []int{100, 900, 1 << 20} {
			if err := a.Resize(n); err != nil || slices.Max(a.Local()) != 0 {
				t.Errorf("at length %d: %v, or not all zero", n, err)
			}
		}
	}, shmemtest.Chaos(1))
}
