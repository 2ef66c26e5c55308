//go:build race

package shmemtest_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
)

// In a racer PE 0 puts and calls writer, and only then does PE 1 call reader and read.
type racer struct {
	writer, reader func(*shared)
	length         int
	options        []shmemtest.Option
}

type shared struct {
	*shmem.PE
	counters *shmem.Array[int]
	lock     *shmem.Lock
	team     *shmem.Team // of this PE alone
}

func nothing(*shared)        {}
func count(s *shared)        { shmem.Add(s.counters.On(0), 0, 1) }
func takeLock(s *shared)     { s.lock.Lock() }
func syncAlone(s *shared)    { s.team.Sync() }
func splitAlone(s *shared)   { must.Get(s.team.SplitStrided(0, 1, 1)).Destroy() }
func passThrough(s *shared)  { s.lock.Lock(); s.lock.Unlock() }
func awaitCounter(s *shared) { shmem.WaitUntil(s.counters, 0, shmem.EQ, 1) }
func signal(s *shared)       { s.Fence(); shmem.Add(s.counters.On(1), 0, 1) }

// waitLong lasts until the PE has looked for a deadlock.
func waitLong(s *shared) {
	go func() { // not time.AfterFunc, whose callbacks the detector orders
		time.Sleep(700 * time.Millisecond)
		shmem.Store(s.counters.On(s.Rank()), 1, 1)
	}()
	shmem.WaitUntil(s.counters, 1, shmem.EQ, 1)
}

func failToLock(s *shared) {
	if s.lock.TryLock() {
		panic("the lock was free")
	}
}

var chaos = []shmemtest.Option{shmemtest.Chaos(1)}

var races = map[string]racer{
	"nothing":           {nothing, nothing, 1, nil},
	"large put":         {nothing, nothing, 1 << 16, nil},
	"quiet":             {func(s *shared) { s.Quiet() }, nothing, 1, nil},
	"adds to a counter": {count, count, 1, nil},
	"failed TryLock":    {takeLock, failToLock, 1, nil},
	"other teams":       {syncAlone, syncAlone, 1, nil},
	"other splits":      {splitAlone, splitAlone, 1, nil},
	"long waits":        {waitLong, waitLong, 1, nil},
	"chaos":             {nothing, nothing, 1, chaos},
}

func (r racer) run(t *testing.T) {
	var written atomic.Bool
	shmemtest.Run(t, 2, func(pe *shmem.PE) {
		a := must.Get(shmem.Alloc[int](pe, r.length))
		s := &shared{PE: pe, counters: must.Get(shmem.Alloc[int](pe, 2)), lock: must.Get(shmem.NewLock(pe))}
		var err error
		if s.team, _, err = pe.World().Split2D(1); err != nil {
			panic(err)
		}
		if pe.Rank() == 0 {
			put(a.On(1), make([]int, r.length))
			r.writer(s)
			race.Unordered(func() { written.Store(true) })
		} else {
			for seen := false; !seen; time.Sleep(time.Millisecond) {
				race.Unordered(func() { seen = written.Load() })
			}
			r.reader(s)
			read(a.Local())
		}
		pe.Barrier()
	}, r.options...)
}

//go:noinline
func put(to shmem.Remote[int], values []int) { to.Put(0, values) }

//go:noinline
func read(values []int) int { return values[len(values)-1] }

// A race fails the whole test binary, so it takes place in a child.
func TestTheDetectorSeesRacesBetweenPEs(t *testing.T) {
	const inChild = "SHMEMTEST_RACE_CHILD"
	if name := os.Getenv(inChild); name != "" {
		races[name].run(t)
		return
	}
	test := t.Name()
	for name := range races {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+test+"$")
			child.Env = append(os.Environ(), inChild+"="+name, "GORACE=atexit_sleep_ms=0")
			output, _ := child.CombinedOutput()
			_, report, _ := strings.Cut(string(output), "WARNING: DATA RACE")
			if !strings.Contains(report, "shmemtest_test.read()") || !strings.Contains(report, "shmemtest_test.put()") {
				t.Errorf("want a race between put and read, got:\n%s", output)
			}
		})
	}
}

func TestTheDetectorAcceptsWhatIsOrdered(t *testing.T) {
	tryLock := func(s *shared) {
		if !s.lock.TryLock() {
			panic("the lock was held")
		}
	}
	for _, options := range [][]shmemtest.Option{nil, chaos} {
		racer{signal, awaitCounter, 1, options}.run(t)
		racer{passThrough, passThrough, 1 << 16, options}.run(t)
		racer{passThrough, tryLock, 1, options}.run(t)
	}
}
