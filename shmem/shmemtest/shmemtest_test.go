package shmemtest_test

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
)

// A fakeTest takes the failures that are meant to happen.
type fakeTest struct {
	testing.TB
	mu  sync.Mutex
	log []string
}

func (f *fakeTest) Helper() {}

func (f *fakeTest) Error(args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log = append(f.log, fmt.Sprint(args...))
}

func (f *fakeTest) Failed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.log) > 0
}

func (f *fakeTest) Fatal(args ...any) {
	f.Error(args...)
	runtime.Goexit()
}

// failureOf returns what a test that calls Run reports, one message to a line.
func failureOf(t *testing.T, size int, f func(testing.TB, *shmem.PE)) string {
	t.Helper()
	fake, done := &fakeTest{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		shmemtest.Run(fake, size, func(pe *shmem.PE) { f(fake, pe) })
	}()
	select {
	case <-done:
	case <-time.After(time.Minute):
		t.Fatal("Run did not return")
	}
	return strings.Join(fake.log, "\n")
}

func match(t *testing.T, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("got %q, want a match for %s", got, pattern)
	}
}

func TestRunStartsEachPEOnce(t *testing.T) {
	for _, size := range []int{1, 2, 256} {
		starts := make([]int, size)
		shmemtest.Run(t, size, func(pe *shmem.PE) { starts[pe.Rank()] += pe.Size() })
		for rank, n := range starts {
			if n != size {
				t.Errorf("PE %d of %d added %d", rank, size, n)
			}
		}
	}
}

func TestRunRefusesNoPEs(t *testing.T) {
	match(t, failureOf(t, 0, nil), `^a job has 1 to 65535 PEs, not 0$`)
}

// A scene is what the PEs set up together. PE 1 holds the lock.
type scene struct {
	pe    *shmem.PE
	team  *shmem.Team
	flags *shmem.Array[int]
	lock  *shmem.Lock
}

func newScene(pe *shmem.PE) scene {
	s := scene{pe, must.Get(pe.World().SplitStrided(0, 1, pe.Size())), must.Get(shmem.Alloc[int](pe, 2)), must.Get(shmem.NewLock(pe))}
	if pe.Rank() == 1 {
		s.lock.Lock()
	}
	pe.Barrier()
	return s
}

var blockingCalls = []struct {
	name  string
	block func(scene)
}{
	{"Barrier", func(s scene) { s.pe.Barrier() }},
	{"TeamSync", func(s scene) { s.team.Sync() }},
	{"Alloc", func(s scene) { must.Get(shmem.Alloc[int](s.pe, 1)) }},
	{"Reduce", func(s scene) { shmem.Reduce(s.team, shmem.OpSum, make([]int, 5000), make([]int, 5000)) }},
	{"Exchange", func(s scene) { shmem.Exchange(s.pe.World(), make([][]int, s.pe.Size())) }},
	{"Lock", func(s scene) { s.lock.Lock() }},
	{"WaitUntil", func(s scene) { shmem.WaitUntil(s.flags, 0, shmem.NE, 0) }},
	{"WaitUntilAny", func(s scene) { shmem.WaitUntilAny(s.flags, nil, shmem.NE, 0) }},
	{"WaitUntilContext", func(s scene) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		must.Get(shmem.WaitUntilContext(ctx, s.flags, 0, shmem.NE, 0))
	}},
	{"Test", func(s scene) {
		for !shmem.Test(s.flags, 0, shmem.NE, 0) {
			runtime.Gosched()
		}
	}},
	{"TryLock", func(s scene) {
		for !s.lock.TryLock() {
			runtime.Gosched()
		}
	}},
}

var failures = []struct {
	name string
	fail func(testing.TB, scene)
	want string
}{
	{"panic", func(testing.TB, scene) { panic("boom") }, `^shmem: PE 1: panic: boom \(shmemtest_test.go:\d+\)\n\npanic\(`},
	{"Fatal", func(t testing.TB, _ scene) { t.Fatal("wrong") }, `^wrong\nshmem: PE 1: its goroutine was stopped$`},
	{"Exit", func(_ testing.TB, s scene) { s.pe.Exit(3) }, `^shmem: PE 1: Exit: status 3$`},
	{"Exit0", func(_ testing.TB, s scene) { s.pe.Exit(0) }, `^$`},
	{"misuse", func(_ testing.TB, s scene) { s.flags.On(0).Set(2, 0) },
		`^shmem: PE 1: Set: index 2 is outside an array of length 2 \(shmemtest_test.go:\d+\)$`},
	{"Error", func(t testing.TB, _ scene) { t.Error("wrong") },
		`^wrong\nshmem: PE \d: .*(Finalize|PE 1 finalized|returned from a failed test).*$`},
}

func TestOnePEsFailureFreesTheOthers(t *testing.T) {
	var cases sync.WaitGroup // they mostly sleep, so all run at once
	defer cases.Wait()
	for _, failure := range failures {
		for _, call := range blockingCalls {
			cases.Go(func() {
				t.Run(failure.name+"/"+call.name, func(t *testing.T) {
					var unwound atomic.Int32
					var ready sync.WaitGroup
					ready.Add(3)
					match(t, failureOf(t, 3, func(fake testing.TB, pe *shmem.PE) {
						defer unwound.Add(1)
						s := newScene(pe)
						ready.Done()
						if pe.Rank() == 1 {
							ready.Wait()
							failure.fail(fake, s)
							return
						}
						call.block(s)
						t.Errorf("PE %d got past its call", pe.Rank())
					}), failure.want)
					if n := unwound.Load(); n != 3 {
						t.Errorf("%d of 3 PEs ran their deferred functions", n)
					}
				})
			})
		}
	}
}

func TestAFailureFreesEveryGoroutineOfAPE(t *testing.T) {
	var unwound atomic.Int32
	var ready sync.WaitGroup
	ready.Add(2 * 40)
	match(t, failureOf(t, 3, func(_ testing.TB, pe *shmem.PE) {
		s := newScene(pe)
		if pe.Rank() == 1 {
			ready.Wait()
			pe.Exit(4)
		}
		var goroutines sync.WaitGroup
		for g := range 40 {
			goroutines.Go(func() {
				defer unwound.Add(1)
				ready.Done()
				if g < 3 {
					s.lock.Lock()
				}
				shmem.WaitUntil(s.flags, 0, shmem.NE, 0)
			})
		}
		goroutines.Wait()
	}), `^shmem: PE 1: Exit: status 4$`)
	if n := unwound.Load(); n != 2*40 {
		t.Errorf("%d of 80 goroutines ran their deferred functions", n)
	}
}

// The delay outlasts the time after which waits look for a deadlock.
func TestASlowGoroutineIsNoDeadlock(t *testing.T) {
	t.Parallel()
	shmemtest.Run(t, 2, func(pe *shmem.PE) {
		flag := must.Get(shmem.Alloc[int](pe, 1))
		if pe.Rank() == 0 {
			go func() {
				time.Sleep(1200 * time.Millisecond)
				shmem.Store(flag.On(0), 0, 5)
			}()
			if got := shmem.WaitUntil(flag, 0, shmem.NE, 0); got != 5 {
				t.Errorf("got %d, want 5", got)
			}
		}
	})
}

// Under -race, this also shows that the detector knows of each ordering.
func TestSynchronisationOrdersGoVariables(t *testing.T) {
	const rounds = 20
	inTurns := func(meet func(*shmem.PE)) func(*shmem.PE, func()) {
		return func(pe *shmem.PE, update func()) {
			for turn := range rounds * pe.Size() {
				if turn%pe.Size() == pe.Rank() {
					update()
				}
				meet(pe)
			}
		}
	}
	for name, order := range map[string]func(pe *shmem.PE, update func()){
		"barrier":   inTurns((*shmem.PE).Barrier),
		"reduction": inTurns(func(pe *shmem.PE) { shmem.ReduceValue(pe.Host(), shmem.OpSum, 1) }),
		"split":     inTurns(func(pe *shmem.PE) { must.Get(pe.World().SplitStrided(0, 1, 1)).Destroy() }),
		"lock": func(pe *shmem.PE, update func()) {
			lock := must.Get(shmem.NewLock(pe))
			for range rounds {
				lock.Lock()
				update()
				lock.Unlock()
			}
		},
		"flag": func(pe *shmem.PE, update func()) {
			turn := must.Get(shmem.Alloc[int](pe, 1))
			for round := range rounds {
				mine := shmem.WaitUntil(turn, 0, shmem.EQ, round*pe.Size()+pe.Rank())
				update()
				shmem.Store(turn.On((mine+1)%pe.Size()), 0, mine+1)
			}
		},
	} {
		for _, size := range []int{2, 10} {
			updates := 0
			shmemtest.Run(t, size, func(pe *shmem.PE) { order(pe, func() { updates++ }) })
			if updates != rounds*size {
				t.Errorf("%s: %d updates by %d PEs, want %d", name, updates, size, rounds*size)
			}
		}
	}
}

func TestVirtualHostsHaveConsecutiveRanks(t *testing.T) {
	for want, options := range map[string][]shmemtest.Option{
		"[0 0 0 0 0]": {shmemtest.VirtualHosts(1)},
		"[0 0 0 3 3]": {shmemtest.VirtualHosts(2)},
		"[0 0 2 2 4]": {shmemtest.VirtualHosts(3), shmemtest.Chaos(1)},
		"[0 1 2 3 4]": {shmemtest.VirtualHosts(9)},
	} {
		shmemtest.Run(t, 5, func(pe *shmem.PE) {
			if got := fmt.Sprint(shmem.Gather(pe.World(), pe.Host().Translate(0, pe.World()))); got != want {
				t.Errorf("PE %d: the hosts start at %s, want %s", pe.Rank(), got, want)
			}
		}, options...)
	}
}

func TestFatalGetsPastADeferredFree(t *testing.T) {
	match(t, failureOf(t, 3, func(t testing.TB, pe *shmem.PE) {
		flag := must.Get(shmem.Alloc[int](pe, 1))
		defer flag.Free()
		if pe.Rank() == 1 {
			t.Fatal("the input is bad")
		}
		shmem.WaitUntil(flag, 0, shmem.EQ, 1)
	}), "^the input is bad")
}
