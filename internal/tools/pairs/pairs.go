// Package pairs has small programs with an ordering bug, each with a twin that is fixed. Chaos and --check are tested on them.
package pairs

import (
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// A Pair is a faulty program and its fixed twin.
type Pair struct {
	Name    string
	PEs     int
	program func(s *step)
}

const staleSlice, overtakingFetch = "freed array read through a stale slice", "fetch that overtakes an atomic add"

// Races reports whether the fault is a data race. Two atomics never are one.
func (p Pair) Races() bool { return p.Name != staleSlice && p.Name != overtakingFetch }

// All has the pairs.
var All = []Pair{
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
			to := s.data.On(1)
			if s.Fixed {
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
		s.on(0, func() { m := s.message(); s.data.On(1).PutNBI(0, m); s.fix(s.Quiet); s.reuse(m) })
		s.Barrier()
		s.on(1, s.checkAll)
	}},
	{"non-blocking source reused after a fence", 2, func(s *step) {
		s.on(0, func() { m := s.message(); s.data.On(1).PutNBI(0, m); s.Fence(); s.fix(s.Quiet); s.reuse(m) })
		s.Barrier()
		s.on(1, s.checkAll)
	}},
	{"non-blocking get read early", 2, func(s *step) {
		s.publish()
		s.on(0, func() { var got [1]uint64; s.data.On(1).GetNBI(0, got[:]); s.fix(s.Quiet); s.expect(s.read(&got)) })
	}},
	{"non-blocking fetch read early", 2, func(s *step) {
		s.on(0, func() {
			var old [1]uint64
			shmem.FetchIncNBI(s.data.On(1), 0, &old[0])
			s.fix(s.Quiet)
			s.expect(s.read(&old) + 1)
		})
	}},
	{"atomic add with no fence before its flag", 2, func(s *step) {
		s.handOver(func() { shmem.Add(s.data.On(1), 0, 1); s.fix(s.Fence); s.raise(1) }, s.check)
	}},
	{overtakingFetch, 2, func(s *step) {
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
			s.reuse(m)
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
	{staleSlice, 1, func(s *step) {
		a := must.Get(shmem.Alloc[uint64](s.PE, 1))
		stale := a.Local()
		stale[0] = s.v
		got := stale[0]
		a.Free()
		if !s.Fixed {
			got = stale[0]
		}
		s.expect(got)
	}},
}
