package upc_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

// A shape is an array's layout, and a run of elements in it.
type shape struct{ PEs, Length, Block, Start, Count int }

func drawShape(t *rapid.T) (s shape) {
	s.PEs, s.Length = rapid.IntRange(1, 4).Draw(t, "PEs"), rapid.IntRange(1, 80).Draw(t, "length")
	s.Block = rapid.SampledFrom([]int{1, 2, 3, 7, 100, upc.Blocked, upc.Indefinite}).Draw(t, "block")
	s.Start = rapid.IntRange(0, s.Length-1).Draw(t, "start")
	s.Count = s.Length - s.Start - rapid.IntRange(0, s.Length-s.Start-1).Draw(t, "left over")
	return s
}

func filled[T any](pe *shmem.PE, n, block int, value func(int) T) (*upc.Array[T], []T) {
	a, model := must.Get(upc.Alloc[T](pe, n, block)), make([]T, n)
	for i := range model {
		model[i] = value(i)
	}
	for i, element := range a.Owned() {
		*element = model[i]
	}
	pe.Barrier()
	return a, model
}

func contents[T any](a *upc.Array[T]) []T {
	all := make([]T, a.Len())
	a.Get(0, all)
	return all
}

func identity(i int) int { return i }

// step moves a pointer's fields on by one element, straight from the definition.
func step(at [3]int, block, threads int) [3]int {
	thread, phase, local := at[0], at[1], at[2]
	switch {
	case block == upc.Indefinite:
		return [3]int{thread, 0, local + 1}
	case phase+1 < block:
		return [3]int{thread, phase + 1, local + 1}
	case thread+1 < threads:
		return [3]int{thread + 1, 0, local - phase}
	}
	return [3]int{0, 0, local + 1}
}

func fields(p upc.Pointer[int]) [3]int { return [3]int{p.Thread(), p.Phase(), p.LocalIndex()} }

func TestPointerArithmetic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, cast, back := drawShape(t), rapid.IntRange(0, 5).Draw(t, "cast"), rapid.IntRange(0, 200).Draw(t, "back")
		run(t, s.PEs, func(pe *shmem.PE) {
			a, _ := filled(pe, s.Length, s.Block, identity)
			var want [3]int
			for i := range s.Length {
				p := a.Pointer(i)
				if fields(p) != want || p.Index() != i || p.Load() != i || a.At(i) != i || a.Owner(i) != want[0] || a.Resolve(p.Ptr()) != p {
					t.Errorf("element %d is at %v, want %v", i, p, want)
				}
				if reset := p.ResetPhase(); a.Resolve(reset.Ptr()) != reset || !reset.Equal(p) || !reset.Ptr().Equal(p.Ptr()) {
					t.Errorf("%v does not survive packing", reset)
				}
				want = step(want, a.BlockSize(), s.PEs)
			}
			origin := a.Pointer(s.Start).WithBlockSize(cast)
			p := origin.Add(-back)
			for k := -back; k < 20; k++ {
				next := origin.Add(k + 1)
				if p.Sub(origin) != k || fields(next) != step(fields(p), cast, s.PEs) || next.Add(-k-1) != origin {
					t.Errorf("%v + %d is %v, and then comes %v", origin, k, p, next)
				}
				p = next
			}
			pe.Barrier()
		})
	})
}

func TestBulkCopies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, otherBlock := drawShape(t), rapid.IntRange(0, 5).Draw(t, "other block")
		to := rapid.IntRange(0, s.Length-s.Count).Draw(t, "to")
		run(t, s.PEs, func(pe *shmem.PE) {
			a, model := filled(pe, s.Length, s.Block, identity)
			b, other := filled(pe, s.Length, otherBlock, func(i int) int { return -i })
			if pe.Rank() == s.PEs-1 {
				upc.Copy(b.Pointer(to), a.Pointer(s.Start), s.Count)
				copy(other[to:], model[s.Start:][:s.Count])
				upc.Copy(a.Pointer(to), a.Pointer(s.Start), s.Count)
				copy(model[to:], model[s.Start:][:s.Count])
				a.Put(s.Start, other[:s.Count/2])
				copy(model[s.Start:], other[:s.Count/2])
				a.Set(to, 1)
				a.Pointer(to).Store(1000)
				model[to] = 1000
				if a.At(to) != 1000 || !slices.Equal(contents(a), model) || !slices.Equal(contents(b), other) {
					t.Errorf("got %v and %v, want %v and %v", contents(a), contents(b), model, other)
				}
			}
			a.Free()
		})
	})
}

func TestLongOverlappingCopies(t *testing.T) {
	run(t, 2, func(pe *shmem.PE) {
		a, model := filled(pe, 20000, 100, identity)
		if pe.Rank() == 0 {
			upc.Copy(a.Pointer(7), a.Pointer(0), 19000)
			upc.Copy(a.Pointer(1), a.Pointer(150), 19000)
			copy(model[7:], model[:19000])
			copy(model[1:], model[150:19150])
			if !slices.Equal(contents(a), model) {
				t.Error("the copies differ from Go's")
			}
		}
	})
}

func TestArrayMisuse(t *testing.T) {
	run(t, 2, func(pe *shmem.PE) {
		a, model := filled(pe, 7, 2, identity)
		b, empty := must.Get(upc.Alloc[int](pe, 7, 2)), must.Get(upc.Alloc[int](pe, 0, upc.Blocked))
		empty.Put(0, empty.Local())
		for pattern, misuse := range map[string]func(){
			`Set: index 7 is outside an array of length 7`:              func() { a.Set(7, 1) },
			`Put: range \[5:8\] is outside an array of length 7`:        func() { a.Put(5, make([]int, 3)) },
			`Put: 3 elements from .* are not all inside an array of .*`: func() { a.Pointer(5).Put(make([]int, 3)) },
			`Get: 4 elements from .* are not all inside an array of .*`: func() { a.Pointer(2).WithBlockSize(0).Get(make([]int, 4)) },
			`Store: the pointer .* is outside an array of length 7`:     func() { a.Pointer(7).Store(1) },
			`Load: the pointer .* is outside an array of length 7`:      func() { a.Pointer(0).Add(-1).Load() },
			`Load: the pointer is nil`:                                  func() { a.Resolve(0).Load() },
			`Sub: no count of elements leads from .*`:                   func() { a.Pointer(3).ResetPhase().Sub(a.Pointer(0)) },
			`Resolve: .* is not a pointer of this array`:                func() { a.Resolve(b.Pointer(0).Ptr()) },
			`Copy: the runs .* overlap, and are laid out differently`:   func() { upc.Copy(a.Pointer(0), a.Pointer(0).WithBlockSize(1), 4) },
			`Reduce: Sub is not a reduction on UPC_LONG \(int\)`:        func() { upc.Reduce(upc.Sub, a.Pointer(0), 1) },
			`Reduce: there must be an element to reduce, .* is 0`:       func() { upc.Reduce(upc.Add, a.Pointer(0), 0) },
			`PrefixReduce: dst .* in thread, phase or block size`:       func() { upc.PrefixReduce(upc.Add, b.Pointer(1), a.Pointer(0), 2) },
			`PrefixReduce: dst .* overlaps src .*`: func() {
				p := a.Pointer(0).WithBlockSize(upc.Indefinite)
				upc.PrefixReduce(upc.Add, p.Add(1), p, 2)
			},
		} {
			wantPanic(t, "upc."+pattern, misuse)
		}
		wantPanic(t, `upc.Reduce: arguments differ: Add of \d elements .* on PE \d`, func() { upc.Reduce(upc.Add, a.Pointer(0), 1+pe.Rank()) })
		wantPanic(t, `upc.Alloc: arguments differ: .*`, func() { must.Get(upc.Alloc[int](pe, 4, pe.Rank())) })
		wantPanic(t, `upc.Alloc: the block size -2 is not .*`, func() { must.Get(upc.Alloc[int](pe, 4, -2)) })
		wantPanic(t, `upc.Alloc: the length -1 is negative`, func() { must.Get(upc.Alloc[int](pe, -1, 1)) })
		if !slices.Equal(contents(a), model) {
			t.Error("misuse changed memory")
		}
		p := a.Pointer(0)
		a.Free()
		wantPanic(t, `upc.At: memory used after Free`, func() { a.At(0) })
		wantPanic(t, `upc.Load: memory used after Free`, func() { p.Load() })
	})
}
