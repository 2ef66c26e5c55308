package bench

import (
	"runtime"

	"github.com/farside/farside/upc"
)

// first returns the index of a PE's first element in the shared arrays.
func (s *setting) first(rank int) int { return rank * s.shared[0].BlockSize() }

var upcFamilies = []family{
	{"p", word, func(w *sweep, s *setting, _, n int) {
		first := s.first(w.peer)
		for i := range n {
			s.shared[uint(i)%arrays].Set(first+i/arrays%scatter, int64(i))
		}
	}},
	{"g", word, func(w *sweep, s *setting, _, n int) {
		first := s.first(w.peer)
		var total int64
		for i := range n {
			total += s.shared[uint(i)%arrays].At(first + i/arrays%scatter)
		}
		runtime.KeepAlive(total)
	}},
	{"fetch", word, func(w *sweep, s *setting, _, n int) {
		var total int64
		for i := range n {
			total += w.domain.Relaxed(upc.Get, s.array(i).On(w.peer), i/arrays%scatter)
		}
		runtime.KeepAlive(total)
	}},
	{"fetch_add", word, func(w *sweep, s *setting, _, n int) {
		var total int64
		for i := range n {
			total += w.domain.Relaxed(upc.Add, s.array(i).On(w.peer), i/arrays%scatter, 1)
		}
		runtime.KeepAlive(total)
	}},
	{"add", word, func(w *sweep, s *setting, _, n int) {
		first := s.first(w.peer)
		for i := range n {
			w.domain.RelaxedAt(upc.Add, s.shared[uint(i)%arrays].Pointer(first+i/arrays%scatter), 1)
		}
	}},
	{"swap", word, func(w *sweep, s *setting, _, n int) {
		var total int64
		for i := range n {
			total += w.domain.Strict(upc.Set, s.array(i).On(w.peer), i/arrays%scatter, int64(i))
		}
		runtime.KeepAlive(total)
	}},
	{"compare_swap", word, func(w *sweep, s *setting, _, n int) {
		var total int64
		for i := range n {
			total += w.domain.Relaxed(upc.CSwap, s.array(i).On(w.peer), i/arrays%scatter, int64(i), int64(i+1))
		}
		runtime.KeepAlive(total)
	}},
	{"fetch_or", word, func(w *sweep, s *setting, _, n int) {
		var total int64
		for i := range n {
			total += w.domain.Relaxed(upc.Or, s.array(i).On(w.peer), i/arrays%scatter, 1)
		}
		runtime.KeepAlive(total)
	}},
	{"put", copying, func(w *sweep, s *setting, words, n int) {
		first := s.first(w.peer)
		for i := range n {
			s.shared[uint(i)%arrays].Put(first, s.own[:words])
		}
	}},
	{"get", copying, func(w *sweep, s *setting, words, n int) {
		first := s.first(w.peer)
		for i := range n {
			s.shared[uint(i)%arrays].Get(first, s.own[:words])
		}
	}},
}
