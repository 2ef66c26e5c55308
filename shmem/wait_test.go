package shmem_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func compares[T shmem.Integer](a T, cmp shmem.Cmp, b T) bool {
	return map[shmem.Cmp]bool{
		shmem.EQ: a == b, shmem.NE: a != b, shmem.GT: a > b, shmem.GE: a >= b, shmem.LT: a < b, shmem.LE: a <= b,
	}[cmp]
}

// A waitFamily is the all, any and some calls on one condition.
type waitFamily struct {
	testAll         func() bool
	testAny         func() int
	testSome        func([]int) []int
	waitAll         func()
	waitAny         func() int
	waitSome        func([]int) []int
	waitAllContext  func(context.Context) error
	waitAnyContext  func(context.Context) (int, error)
	waitSomeContext func(context.Context, []int) ([]int, error)
}

func scalarFamily[T shmem.Integer](a *shmem.Array[T], skip []bool, cmp shmem.Cmp, v T) waitFamily {
	return waitFamily{
		func() bool { return shmem.TestAll(a, skip, cmp, v) },
		func() int { return shmem.TestAny(a, skip, cmp, v) },
		func(to []int) []int { return shmem.TestSome(a, skip, cmp, v, to) },
		func() { shmem.WaitUntilAll(a, skip, cmp, v) },
		func() int { return shmem.WaitUntilAny(a, skip, cmp, v) },
		func(to []int) []int { return shmem.WaitUntilSome(a, skip, cmp, v, to) },
		func(ctx context.Context) error { return shmem.WaitUntilAllContext(ctx, a, skip, cmp, v) },
		func(ctx context.Context) (int, error) { return shmem.WaitUntilAnyContext(ctx, a, skip, cmp, v) },
		func(ctx context.Context, to []int) ([]int, error) {
			return shmem.WaitUntilSomeContext(ctx, a, skip, cmp, v, to)
		},
	}
}

func vectorFamily[T shmem.Integer](a *shmem.Array[T], skip []bool, cmp shmem.Cmp, v []T) waitFamily {
	return waitFamily{
		func() bool { return shmem.TestAllVector(a, skip, cmp, v) },
		func() int { return shmem.TestAnyVector(a, skip, cmp, v) },
		func(to []int) []int { return shmem.TestSomeVector(a, skip, cmp, v, to) },
		func() { shmem.WaitUntilAllVector(a, skip, cmp, v) },
		func() int { return shmem.WaitUntilAnyVector(a, skip, cmp, v) },
		func(to []int) []int { return shmem.WaitUntilSomeVector(a, skip, cmp, v, to) },
		func(ctx context.Context) error { return shmem.WaitUntilAllVectorContext(ctx, a, skip, cmp, v) },
		func(ctx context.Context) (int, error) { return shmem.WaitUntilAnyVectorContext(ctx, a, skip, cmp, v) },
		func(ctx context.Context, to []int) ([]int, error) {
			return shmem.WaitUntilSomeVectorContext(ctx, a, skip, cmp, v, to)
		},
	}
}

func cancelledUnless(ready bool) error {
	if ready {
		return nil
	}
	return context.Canceled
}

// check compares the calls with the indices that match, out of so many watched. Ctx is cancelled.
func (f waitFamily) check(ctx context.Context, t testing.TB, pe *shmem.PE, matching []int, watched int) {
	all, some := len(matching) == watched, len(matching) > 0 || watched == 0
	appended := append([]int{-7}, matching...)
	takesTurns := func(what string, find func() int) {
		if len(matching) == 0 {
			equal(t, pe, what, find(), -1)
		}
		var found []int
		for range matching {
			found = append(found, find())
		}
		slices.Sort(found)
		equalSlices(t, pe, what, found, matching)
	}

	equal(t, pe, "testing all", f.testAll(), all)
	takesTurns("testing any", f.testAny)
	equalSlices(t, pe, "testing some", f.testSome([]int{-7}), appended)

	equal(t, pe, "waiting for all", f.waitAllContext(ctx), cancelledUnless(all))
	takesTurns("waiting for any", func() int {
		i, err := f.waitAnyContext(ctx)
		equal(t, pe, "waiting for any", err, cancelledUnless(some))
		return i
	})
	found, err := f.waitSomeContext(ctx, []int{-7})
	equal(t, pe, "waiting for some", err, cancelledUnless(some))
	equalSlices(t, pe, "waiting for some", found, appended)

	if all {
		f.waitAll()
	}
	if some {
		takesTurns("waiting for any", f.waitAny)
		equalSlices(t, pe, "waiting for some", f.waitSome([]int{-7}), appended)
	}
}

func TestWaitsMatchAModel(t *testing.T) {
	t.Run("int32", waitsMatchAModel[int32])
	t.Run("uint64", waitsMatchAModel[uint64])
}

func waitsMatchAModel[T shmem.Integer](t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	value := rapid.SampledFrom([]T{0, 1, ^T(0)}) // the last is least or greatest, by the sign
	rapid.Check(t, func(rt *rapid.T) {
		t := property{t, rt}
		n := rapid.IntRange(0, 5).Draw(rt, "length")
		elements, values := rapid.SliceOfN(value, n, n).Draw(rt, "elements"), rapid.SliceOfN(value, n, n).Draw(rt, "values")
		v, cmp := value.Draw(rt, "v"), shmem.Cmp(rapid.IntRange(int(shmem.EQ), int(shmem.LE)).Draw(rt, "cmp"))
		skip := rapid.OneOf(rapid.Just[[]bool](nil), rapid.SliceOfN(rapid.Bool(), n, n)).Draw(rt, "skip")
		model := func(values []T) (matching []int, watched int) {
			for i, element := range elements {
				if skip == nil || !skip[i] {
					watched++
					if compares(element, cmp, values[i]) {
						matching = append(matching, i)
					}
				}
			}
			return matching, watched
		}
		run(t, 1, func(pe *shmem.PE) {
			a := allocWith(pe, slices.Concat([]T{v}, elements, []T{v})...).Slice(1, n+1)
			matching, watched := model(slices.Repeat([]T{v}, n))
			scalarFamily(a, skip, cmp, v).check(ctx, t, pe, matching, watched)
			matching, watched = model(values)
			vectorFamily(a, skip, cmp, values).check(ctx, t, pe, matching, watched)
		})
	})
}

func TestComparisons(t *testing.T) {
	t.Run("int", comparisons[int])
	t.Run("int32", comparisons[int32])
	t.Run("uint32", comparisons[uint32])
	t.Run("uint64", comparisons[uint64])
}

func comparisons[T shmem.Integer](t *testing.T) {
	run(t, 1, func(pe *shmem.PE) {
		values := []T{0, 1, ^T(0)}
		a := allocWith(pe, values...)
		for _, cmp := range []shmem.Cmp{shmem.EQ, shmem.NE, shmem.GT, shmem.GE, shmem.LT, shmem.LE} {
			for i, element := range values {
				for _, v := range values {
					what, want := fmt.Sprintf("comparison %d of %d with %d", cmp, element, v), compares(element, cmp, v)
					equal(t, pe, what, shmem.Test(a, i, cmp, v), want)
					if want {
						equal(t, pe, what, shmem.WaitUntil(a, i, cmp, v), element)
					}
				}
			}
		}
	})
}

func TestWaitsBlockUntilUpdated(t *testing.T) {
	oneSided(t, sizes, func(t *testing.T, pe *shmem.PE) {
		a, random := alloc[int](pe, pe.Size()), randomFor(pe, 0)
		for round := 1; round <= 24; round++ {
			f := scalarFamily(a, nil, shmem.EQ, round)
			skip := make([]bool, pe.Size())
			unseen := scalarFamily(a, skip, shmem.EQ, round)
			if round%2 == 0 {
				rounds := slices.Repeat([]int{round}, pe.Size())
				f, unseen = vectorFamily(a, nil, shmem.EQ, rounds), vectorFamily(a, skip, shmem.EQ, rounds)
			}
			for rank := range pe.Size() {
				dawdle(random)
				shmem.Store(a.On(rank), pe.Rank(), round)
			}
			switch round / 2 % 4 {
			case 0:
				f.waitAll()
			case 1:
				for range pe.Size() {
					skip[unseen.waitAny()] = true
				}
			case 2:
				for slices.Contains(skip, false) {
					for _, i := range unseen.waitSome(nil) {
						skip[i] = true
					}
				}
			case 3:
				for !f.testAll() {
					pe.Quiet()
				}
			}
			equalSlices(t, pe, "flags", a.Local(), slices.Repeat([]int{round}, pe.Size()))
			pe.Barrier()
		}
	})
}

func TestWaitEndsWithItsContext(t *testing.T) {
	oneSided(t, []int{2}, func(t *testing.T, pe *shmem.PE) {
		a := alloc[int](pe, 1)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		defer cancel()
		if _, err := shmem.WaitUntilContext(ctx, a, 0, shmem.NE, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the deadline's error", err)
		}
		pe.Barrier()
		shmem.Store(a.On(next(pe)), 0, 8)
		equal(t, pe, "value", must.Get(shmem.WaitUntilContext(t.Context(), a, 0, shmem.NE, 0)), 8)
	})
}

// There are more waiters than may hold a thread each.
func TestManyGoroutinesWaitAtOnce(t *testing.T) {
	oneSided(t, []int{1, 3}, func(t *testing.T, pe *shmem.PE) {
		const goroutines = 50
		a := alloc[int](pe, goroutines+1)
		if pe.Rank() == 0 {
			shmem.Store(a.On(0), goroutines-1, 1)
		}
		// One token visits every goroutine of every PE.
		inGoroutines(goroutines, func(g int) {
			hops := shmem.WaitUntil(a, g, shmem.NE, 0)
			equal(t, pe, "hops", hops, (goroutines-1-g)*pe.Size()+pe.Rank()+1)
			if next(pe) == 0 {
				g = (g + goroutines) % (goroutines + 1)
			}
			shmem.Store(a.On(next(pe)), g, hops+1)
		})
	})
}
