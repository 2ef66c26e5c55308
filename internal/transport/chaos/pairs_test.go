package chaos_test

import (
	"flag"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
)

// A step is one repetition of a pair's program on one PE. PE 0 sends, and the last PE checks.
type step struct {
	*shmem.PE
	fixed       bool
	v           uint64 // the repetition's number, from 1
	data, flag  *shmem.Array[uint64]
	ctx, second *shmem.Context
	team        *shmem.Team // all PEs, in reverse
	teamCtx     *shmem.Context
	lock        *shmem.Lock
	wrong       *atomic.Bool
}

const words = 64

// fix makes the call that the faulty twin lacks.
func (s *step) fix(call func()) {
	if s.fixed {
		call()
	}
}

func (s *step) expect(got uint64) {
	if got != s.v {
		s.wrong.Store(true)
	}
}

func (s *step) message() []uint64 { return slices.Repeat([]uint64{s.v}, words) }
func (s *step) raise(rank int)    { shmem.Store(s.flag.On(rank), 0, s.v) }
func (s *step) awaitFlag()        { shmem.WaitUntil(s.flag, 0, shmem.EQ, s.v) }
func (s *step) check()            { s.expect(s.data.Local()[0]) }
func (s *step) checkRemote()      { s.expect(s.data.On(1).At(0)) }

func (s *step) checkAll() {
	for _, got := range s.data.Local() {
		s.expect(got)
	}
}

func (s *step) on(rank int, f func()) {
	if s.Rank() == rank {
		f()
	}
}

// handOver has PE 0 send, and the last PE check once its flag is up.
func (s *step) handOver(send, check func()) {
	s.on(0, send)
	s.on(s.Size()-1, func() { s.awaitFlag(); check() })
}

// publish gives PE 1 the repetition's number, for others to read.
func (s *step) publish() {
	s.on(1, func() { s.data.Local()[0] = s.v })
	s.Barrier()
}

var pairs = []struct {
	name    string
	pes     int
	program func(s *step)
}{
	{"flag with no fence after its data", 2, func(s *step) {
		s.handOver(func() { s.data.On(1).Put(0, s.message()); s.fix(s.Fence); s.raise(1) }, s.checkAll)
	}},
	{"polled counter with no fence after its data", 2, func(s *step) {
		s.on(0, func() { s.data.On(1).Set(0, s.v); s.fix(s.Fence); shmem.Add(s.flag.On(1), 0, 1) })
		s.on(1, func() {
			for !shmem.Test(s.flag, 0, shmem.EQ, s.v) {
				continue
			}
			s.check()
		})
	}},
	{"strided put with no fence", 2, func(s *step) {
		s.handOver(func() { s.data.On(1).PutStrided(0, 2, s.message(), 1, 8); s.fix(s.Fence); s.raise(1) }, s.check)
	}},
	{"two puts to one place", 2, func(s *step) {
		s.on(0, func() { s.data.On(1).Set(0, 0); s.fix(s.Fence); s.data.On(1).Set(0, s.v) })
		s.Barrier()
		s.on(1, s.check)
	}},
	{"last word of a put as its flag", 2, func(s *step) {
		s.on(0, func() {
			if to := s.data.On(1); s.fixed {
				to.Put(0, s.message()[1:])
				s.Fence()
				shmem.Store(to, words-1, s.v)
			} else {
				to.Put(0, s.message())
			}
		})
		s.on(1, func() { shmem.WaitUntil(s.data, words-1, shmem.EQ, s.v); s.check() })
	}},
	{"sync with no quiet", 2, func(s *step) {
		s.on(0, func() { s.data.On(1).Set(0, s.v); s.fix(s.Quiet) })
		s.World().Sync()
		s.on(1, s.check)
	}},
	{"quiet on the wrong PE", 2, func(s *step) {
		s.on(0, func() { s.data.On(1).Set(0, s.v); s.QuietOn(0); s.fix(func() { s.QuietOn(1) }) })
		s.World().Sync()
		s.on(1, s.check)
	}},
	{"strided get in place of a quiet", 2, func(s *step) {
		s.on(0, func() {
			s.data.On(1).Set(0, s.v)
			s.flag.On(1).GetStrided(0, 1, make([]uint64, 1), 1, 1)
			s.fix(s.Quiet)
		})
		s.World().Sync()
		s.on(1, s.check)
	}},
	{"fence where a third PE needs a quiet", 3, func(s *step) {
		s.handOver(func() { s.data.On(1).Set(0, s.v); s.Fence(); s.fix(s.Quiet); s.raise(2) }, s.checkRemote)
	}},
	{"get of an incomplete put", 2, func(s *step) {
		s.on(0, func() { s.data.On(1).Set(0, s.v); s.fix(s.Quiet); s.checkRemote() })
	}},
	{"load of an incomplete put to oneself", 1, func(s *step) {
		s.data.On(0).Set(0, s.v)
		s.fix(s.Quiet)
		s.check()
	}},
	{"non-blocking source reused early", 2, func(s *step) {
		s.on(0, func() { m := s.message(); s.data.On(1).PutNBI(0, m); s.fix(s.Quiet); clear(m) })
		s.Barrier()
		s.on(1, s.checkAll)
	}},
	{"non-blocking source reused after a fence", 2, func(s *step) {
		s.on(0, func() { m := s.message(); s.data.On(1).PutNBI(0, m); s.Fence(); s.fix(s.Quiet); clear(m) })
		s.Barrier()
		s.on(1, s.checkAll)
	}},
	{"non-blocking get read early", 2, func(s *step) {
		s.publish()
		s.on(0, func() { got := []uint64{0}; s.data.On(1).GetNBI(0, got); s.fix(s.Quiet); s.expect(got[0]) })
	}},
	{"non-blocking fetch read early", 2, func(s *step) {
		s.on(0, func() { var old uint64; shmem.FetchIncNBI(s.data.On(1), 0, &old); s.fix(s.Quiet); s.expect(old + 1) })
	}},
	{"atomic add with no fence before its flag", 2, func(s *step) {
		s.handOver(func() { shmem.Add(s.data.On(1), 0, 1); s.fix(s.Fence); s.raise(1) }, s.check)
	}},
	{"fetch that overtakes an atomic add", 2, func(s *step) {
		s.on(0, func() { shmem.Inc(s.data.On(1), 0); s.fix(s.Fence); s.expect(shmem.Load(s.data.On(1), 0)) })
	}},
	{"fetching atomic as a flag with no fence", 2, func(s *step) {
		s.handOver(func() { s.data.On(1).Set(0, s.v); s.fix(s.Fence); shmem.Swap(s.flag.On(1), 0, s.v) }, s.check)
	}},
	{"signal taken to cover an earlier put", 2, func(s *step) {
		s.handOver(func() {
			s.data.On(1).Set(0, s.v)
			s.fix(s.Fence)
			s.data.On(1).PutSignal(1, s.message()[:1], s.flag, 0, shmem.SignalSet, s.v)
		}, s.check)
	}},
	{"signal taken to cover an earlier signal's data", 2, func(s *step) {
		s.handOver(func() {
			s.data.On(1).PutSignal(0, s.message()[:1], s.flag, 1, shmem.SignalAdd, 1)
			s.fix(s.Fence)
			s.data.On(1).PutSignal(1, s.message()[:1], s.flag, 0, shmem.SignalAdd, 1)
		}, s.check)
	}},
	{"source of a non-blocking signal reused early", 2, func(s *step) {
		s.handOver(func() {
			m := s.message()
			s.data.On(1).PutSignalNBI(0, m, s.flag, 0, shmem.SignalSet, s.v)
			s.fix(s.Quiet)
			clear(m)
		}, s.checkAll)
	}},
	{"barrier taken to complete a context", 2, func(s *step) {
		s.on(0, func() { s.data.OnContext(s.ctx, 1).Set(0, s.v); s.fix(s.ctx.Quiet) })
		s.Barrier()
		s.on(1, s.check)
	}},
	{"fence on the wrong context", 2, func(s *step) {
		s.handOver(func() {
			s.data.OnContext(s.ctx, 1).Set(0, s.v)
			s.second.Fence()
			s.fix(s.ctx.Fence)
			shmem.Store(s.flag.OnContext(s.ctx, 1), 0, s.v)
		}, s.check)
	}},
	{"fence taken to order two contexts", 2, func(s *step) {
		s.handOver(func() { s.data.OnContext(s.ctx, 1).Set(0, s.v); s.ctx.Fence(); s.fix(s.ctx.Quiet); s.raise(1) }, s.check)
	}},
	{"team sync with no quiet of the team's context", 3, func(s *step) {
		s.on(0, func() { s.data.OnContext(s.teamCtx, 0).Set(0, s.v); s.Quiet(); s.fix(s.teamCtx.Quiet) })
		s.team.Sync()
		s.on(2, s.check)
	}},
	{"team broadcast taken to complete a put", 3, func(s *step) {
		s.on(0, func() { s.data.OnTeam(s.team, 0).Set(0, s.v); s.fix(s.Quiet) })
		shmem.Broadcast(s.team, 2, make([]int, 1), []int{1})
		s.on(2, s.check)
	}},
	{"unlock taken to complete a context", 2, func(s *step) {
		s.on(0, s.lock.Lock)
		s.Barrier()
		s.on(0, func() { s.data.OnContext(s.ctx, 1).Set(0, s.v); s.fix(s.ctx.Quiet); s.lock.Unlock() })
		s.on(1, func() { s.lock.Lock(); s.check(); s.lock.Unlock() })
	}},
	{"home-made lock released with no quiet", 3, func(s *step) {
		s.on(0, func() { s.data.On(1).Set(0, s.v); s.fix(s.Quiet); s.raise(0) })
		s.on(2, func() {
			for shmem.CompareSwap(s.flag.On(0), 0, s.v, 0) != s.v {
				continue
			}
			s.checkRemote()
		})
	}},
	{"freed array read through a stale slice", 1, func(s *step) {
		a := must.Get(shmem.Alloc[uint64](s.PE, 1))
		stale := a.Local()
		stale[0] = s.v
		got := stale[0]
		if a.Free(); !s.fixed {
			got = stale[0]
		}
		s.expect(got)
	}},
}

// goesWrong repeats a program until a check fails.
func goesWrong(t *testing.T, pes int, program func(*step), fixed bool, repetitions int, seed uint64) bool {
	var wrong atomic.Bool
	shmemtest.Run(t, pes, func(pe *shmem.PE) {
		s := &step{
			PE: pe, fixed: fixed, wrong: &wrong, data: must.Get(shmem.Alloc[uint64](pe, words)), flag: must.Get(shmem.Alloc[uint64](pe, 2)),
			ctx: pe.NewContext(), second: pe.NewContext(), lock: must.Get(shmem.NewLock(pe)), team: must.Get(pe.World().SplitStrided(pes-1, -1, pes)),
		}
		s.teamCtx = s.team.NewContext()
		for stop := false; !stop && s.v < uint64(repetitions); pe.Barrier() {
			s.v++
			program(s)
			pe.Barrier()
			s.ctx.Quiet()
			s.teamCtx.Quiet()
			pe.Barrier()
			stop = wrong.Load()
		}
	}, shmemtest.Chaos(seed))
	return wrong.Load()
}

const seeds = 20

var fixedRepetitions = flag.Int("fixed-repetitions", 10, "of each fixed twin, under each seed")

func TestFaultyProgramsFail(t *testing.T) {
	if race.Enabled {
		t.Log("these programs race on purpose, so only their twins run under the detector")
		return
	}
	for _, pair := range pairs {
		t.Run(pair.name, func(t *testing.T) {
			failures := 0
			for seed := range uint64(seeds) {
				if goesWrong(t, pair.pes, pair.program, false, 100, seed) {
					failures++
				}
			}
			if failures < seeds-1 {
				t.Errorf("it fails under %d of %d seeds", failures, seeds)
			}
		})
	}
}

func TestFixedTwinsPass(t *testing.T) {
	for _, pair := range pairs {
		t.Run(pair.name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(seeds) {
				if goesWrong(t, pair.pes, pair.program, true, *fixedRepetitions, seed) {
					t.Fatalf("it fails under seed %d", seed)
				}
			}
		})
	}
}
