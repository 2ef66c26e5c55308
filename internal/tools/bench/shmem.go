package bench

import (
	"runtime"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func collective(name string, call func(t *shmem.Team, dest, source []float64, words int)) family {
	return family{name, together, func(w *sweep, _ *setting, words, n int) {
		for range n {
			call(w.pe.World(), w.dest, w.source, words)
			w.pe.Barrier()
		}
	}}
}

// Each loop is written out, so that the compiler inlines what it would in a program.
var shmemFamilies = []family{
	// The arrays are never freed, so that each has new pages. For the same reason it is the first family.
	{"first_touch", together, func(w *sweep, s *setting, words, n int) {
		for range n {
			a := must.Get(shmem.Alloc[int64](w.pe, words))
			a.On(w.peer).Put(0, s.own[:words])
			w.pe.Barrier()
			clear(a.Local())
		}
	}},
	{"p", word, func(w *sweep, s *setting, _, n int) {
		if s.context == nil {
			for i := range n {
				s.array(i).On(w.peer).Set(i/arrays%scatter, int64(i))
			}
		} else {
			for i := range n {
				s.array(i).OnContext(s.context, w.peer).Set(i/arrays%scatter, int64(i))
			}
		}
	}},
	{"g", word, func(w *sweep, s *setting, _, n int) {
		var total int64
		if s.context == nil {
			for i := range n {
				total += s.array(i).On(w.peer).At(i / arrays % scatter)
			}
		} else {
			for i := range n {
				total += s.array(i).OnContext(s.context, w.peer).At(i / arrays % scatter)
			}
		}
		runtime.KeepAlive(total)
	}},
	{"fetch", word, func(w *sweep, s *setting, _, n int) {
		var total int64
		if s.context == nil {
			for i := range n {
				total += shmem.Load(s.array(i).On(w.peer), i/arrays%scatter)
			}
		} else {
			for i := range n {
				total += shmem.Load(s.array(i).OnContext(s.context, w.peer), i/arrays%scatter)
			}
		}
		runtime.KeepAlive(total)
	}},
	{"set", word, func(w *sweep, s *setting, _, n int) {
		if s.context == nil {
			for i := range n {
				shmem.Store(s.array(i).On(w.peer), i/arrays%scatter, int64(i))
			}
		} else {
			for i := range n {
				shmem.Store(s.array(i).OnContext(s.context, w.peer), i/arrays%scatter, int64(i))
			}
		}
	}},
	{"add", word, func(w *sweep, s *setting, _, n int) {
		if s.context == nil {
			for i := range n {
				shmem.Add(s.array(i).On(w.peer), i/arrays%scatter, 1)
			}
		} else {
			for i := range n {
				shmem.Add(s.array(i).OnContext(s.context, w.peer), i/arrays%scatter, 1)
			}
		}
	}},
	{"fetch_add", word, func(w *sweep, s *setting, _, n int) {
		var total int64
		if s.context == nil {
			for i := range n {
				total += shmem.FetchAdd(s.array(i).On(w.peer), i/arrays%scatter, 1)
			}
		} else {
			for i := range n {
				total += shmem.FetchAdd(s.array(i).OnContext(s.context, w.peer), i/arrays%scatter, 1)
			}
		}
		runtime.KeepAlive(total)
	}},
	{"swap", word, func(w *sweep, s *setting, _, n int) {
		var total int64
		if s.context == nil {
			for i := range n {
				total += shmem.Swap(s.array(i).On(w.peer), i/arrays%scatter, int64(i))
			}
		} else {
			for i := range n {
				total += shmem.Swap(s.array(i).OnContext(s.context, w.peer), i/arrays%scatter, int64(i))
			}
		}
		runtime.KeepAlive(total)
	}},
	{"compare_swap", word, func(w *sweep, s *setting, _, n int) {
		var total int64
		if s.context == nil {
			for i := range n {
				total += shmem.CompareSwap(s.array(i).On(w.peer), i/arrays%scatter, int64(i), int64(i+1))
			}
		} else {
			for i := range n {
				total += shmem.CompareSwap(s.array(i).OnContext(s.context, w.peer), i/arrays%scatter, int64(i), int64(i+1))
			}
		}
		runtime.KeepAlive(total)
	}},
	{"p_fence", word, func(w *sweep, s *setting, _, n int) {
		if s.context == nil {
			for i := range n {
				s.array(i).On(w.peer).Set(i/arrays%scatter, int64(i))
				w.pe.Fence()
			}
		} else {
			for i := range n {
				s.array(i).OnContext(s.context, w.peer).Set(i/arrays%scatter, int64(i))
				s.context.Fence()
			}
		}
	}},
	{"p_quiet", word, func(w *sweep, s *setting, _, n int) {
		if s.context == nil {
			for i := range n {
				s.array(i).On(w.peer).Set(i/arrays%scatter, int64(i))
				w.pe.Quiet()
			}
		} else {
			for i := range n {
				s.array(i).OnContext(s.context, w.peer).Set(i/arrays%scatter, int64(i))
				s.context.Quiet()
			}
		}
	}},
	{"put", copying, func(w *sweep, s *setting, words, n int) {
		own := s.own[:words]
		if s.context == nil {
			for i := range n {
				s.array(i).On(w.peer).Put(0, own)
			}
		} else {
			for i := range n {
				s.array(i).OnContext(s.context, w.peer).Put(0, own)
			}
		}
	}},
	{"get", copying, func(w *sweep, s *setting, words, n int) {
		own := s.own[:words]
		if s.context == nil {
			for i := range n {
				s.array(i).On(w.peer).Get(0, own)
			}
		} else {
			for i := range n {
				s.array(i).OnContext(s.context, w.peer).Get(0, own)
			}
		}
	}},
	{"put_nbi", copying, func(w *sweep, s *setting, words, n int) {
		own := s.own[:words]
		if s.context == nil {
			for i := range n {
				s.array(i).On(w.peer).PutNBI(0, own)
			}
		} else {
			for i := range n {
				s.array(i).OnContext(s.context, w.peer).PutNBI(0, own)
			}
		}
	}},
	{"get_nbi", copying, func(w *sweep, s *setting, words, n int) {
		own := s.own[:words]
		if s.context == nil {
			for i := range n {
				s.array(i).On(w.peer).GetNBI(0, own)
			}
		} else {
			for i := range n {
				s.array(i).OnContext(s.context, w.peer).GetNBI(0, own)
			}
		}
	}},
	{"iput", strided, func(w *sweep, s *setting, words, n int) {
		own := s.own[:words]
		if s.context == nil {
			for i := range n {
				s.array(i).On(w.peer).PutStrided(0, 2, own, 1, (words+1)/2)
			}
		} else {
			for i := range n {
				s.array(i).OnContext(s.context, w.peer).PutStrided(0, 2, own, 1, (words+1)/2)
			}
		}
	}},
	{"iget", strided, func(w *sweep, s *setting, words, n int) {
		own := s.own[:words]
		if s.context == nil {
			for i := range n {
				s.array(i).On(w.peer).GetStrided(0, 2, own, 1, (words+1)/2)
			}
		} else {
			for i := range n {
				s.array(i).OnContext(s.context, w.peer).GetStrided(0, 2, own, 1, (words+1)/2)
			}
		}
	}},
	{"test", local, func(_ *sweep, s *setting, _, n int) {
		for i := range n {
			shmem.Test(s.array(i), i/arrays%scatter, shmem.EQ, -1)
		}
	}},
	{"wait_until", local, func(_ *sweep, s *setting, _, n int) {
		for i := range n {
			shmem.WaitUntil(s.array(i), i/arrays%scatter, shmem.NE, -1)
		}
	}},
	{"lock_unlock", locking, lockAndUnlock},
	{"barrier", meeting, func(w *sweep, _ *setting, _, n int) {
		for range n {
			w.pe.Barrier()
		}
	}},
	collective("broadcast", func(t *shmem.Team, dest, source []float64, n int) { shmem.Broadcast(t, 0, dest[:n], source[:n]) }),
	collective("sum", func(t *shmem.Team, dest, source []float64, n int) { shmem.Reduce(t, shmem.OpSum, dest[:n], source[:n]) }),
	collective("fcollect", func(t *shmem.Team, dest, source []float64, n int) {
		shmem.FixedCollect(t, dest[:t.Size()*n], source[:n])
	}),
	collective("collect", func(t *shmem.Team, dest, source []float64, n int) {
		shmem.CollectInto(t, dest[:t.Size()*n], source[:n])
	}),
	collective("alltoall", func(t *shmem.Team, dest, source []float64, n int) {
		shmem.AllToAll(t, dest[:t.Size()*n], source[:t.Size()*n])
	}),
	collective("alltoalls", func(t *shmem.Team, dest, source []float64, n int) {
		shmem.AllToAllStrided(t, mem.View[int32](mem.Bytes(dest), 2*t.Size()*n), 2, mem.View[int32](mem.Bytes(source), 2*t.Size()*n), 2, n)
	}),
	{"calloc_fill", together, func(w *sweep, _ *setting, words, n int) {
		for range n {
			a := must.Get(shmem.Alloc[int64](w.pe, words))
			clear(a.Local())
			a.Free()
		}
	}},
	mixed("calloc_mixed", func(a *shmem.Array[int64], _ int) *shmem.Array[int64] {
		a.Free()
		return nil
	}),
	mixed("realloc_zeroed", func(a *shmem.Array[int64], length int) *shmem.Array[int64] {
		must.Do(a.Resize(length))
		return a
	}),
	pingPong("ping_pong", false, func(w *sweep) { shmem.WaitUntil(w.ball, 0, shmem.EQ, w.strokes) }),
	{"lock_contended", meeting, func(w *sweep, s *setting, words, n int) {
		lockAndUnlock(w, s, words, n)
		w.pe.Barrier() // so that PE 0 times the others too
	}},
	pingPong(unattended+"_test", false, func(w *sweep) {
		for !shmem.Test(w.ball, 0, shmem.EQ, w.strokes) {
		}
	}),
	pingPong(unattended+"_poll", true, func(w *sweep) {
		for word := &w.ball.Local()[0]; atomic.LoadInt64(word) != w.strokes; {
		}
	}),
}

// mixed draws arrays and lengths at random, as bench/c/sweep.c does. It allocates an array that is missing, and otherwise calls change.
func mixed(name string, change func(a *shmem.Array[int64], length int) *shmem.Array[int64]) family {
	return family{name, together, func(w *sweep, _ *setting, words, n int) {
		var blocks [arrays]*shmem.Array[int64]
		draw := uint32(0)
		for range n {
			draw = draw*1664525 + 1013904223
			if a, length := &blocks[draw>>28], 1+int(draw>>8)%words; *a == nil {
				*a = must.Get(shmem.Alloc[int64](w.pe, length))
			} else {
				*a = change(*a, length)
			}
		}
		for _, a := range blocks {
			if a != nil {
				a.Free()
			}
		}
	}}
}

func lockAndUnlock(w *sweep, _ *setting, _, n int) {
	for range n {
		w.lock.Lock()
		w.lock.Unlock() //nolint:staticcheck // the lock itself is timed
	}
}

// pingPong goes from PE 0 to PE 1 and back.
func pingPong(name string, quiets bool, await func(*sweep)) family {
	stroke := func(w *sweep) {
		shmem.Store(w.ball.On(1-w.pe.Rank()), 0, w.strokes)
		if quiets {
			w.pe.Quiet()
		}
	}
	return family{name, meeting, func(w *sweep, _ *setting, _, n int) {
		for i := 0; i < n && w.pe.Rank() < 2; i++ {
			w.strokes++
			if w.isFirst {
				stroke(w)
			}
			await(w)
			if !w.isFirst {
				stroke(w)
			}
		}
	}}
}
