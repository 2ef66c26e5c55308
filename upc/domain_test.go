package upc_test

import (
	"math"
	"strings"
	"testing"

	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
	"github.com/farside/farside/upc"
)

// checkPairs tries all 13 operations on a type, and returns those that were accepted.
func checkPairs[T upc.Element](t *testing.T, pe *shmem.PE, typ upc.Type) (accepted upc.Op) {
	r := must.Get(shmem.Alloc[T](pe, 3)).On((pe.Rank() + 1) % pe.Size())
	old, a := T(12), T(10)
	a = -a // which is the larger one if T is unsigned
	for op := range upc.AtomicOps.All() {
		d, err := upc.NewDomainOf[T](pe, typ, op, upc.HintLatency)
		if err != nil {
			if !strings.Contains(err.Error(), op.String()+" is not an atomic operation on "+typ.String()+" ") {
				t.Errorf("%v on %v: %v", op, typ, err)
			}
			continue
		}
		accepted |= op
		check := func(want T, operands ...T) {
			performs := []func(upc.Op, shmem.Remote[T], int, ...T) T{d.Relaxed, d.Strict}
			if op != upc.Get {
				performs = append(performs, func(op upc.Op, r shmem.Remote[T], i int, operands ...T) T {
					d.Update(op, r, i, operands...)
					pe.Quiet()
					return old
				})
			}
			for _, perform := range performs {
				shmem.StorePlain(r, 1, old)
				got := perform(op, r, 1, operands...)
				var after [3]T
				r.Get(0, after[:])
				if got != old || after != [3]T{1: want} {
					t.Errorf("%v on %v with %v: returned %v and left %v, want %v", op, typ, operands, got, after, want)
				}
			}
		}
		want := map[upc.Op]T{
			upc.Get: old, upc.Set: a, upc.And: 4, upc.Or: a + 8, upc.Xor: a + 4, upc.Add: 2, upc.Sub: 22,
			upc.Mult: old * a, upc.Inc: 13, upc.Dec: 11, upc.Min: min(old, a), upc.Max: max(old, a),
		}[op]
		switch op {
		case upc.Get, upc.Inc, upc.Dec:
			check(want)
		case upc.CSwap:
			check(a, old, a)
			check(old, 13, a)
		default:
			check(want, a)
		}
		d.Free()
	}
	return accepted
}

func TestEveryPairIsRightOrRefused(t *testing.T) {
	const all, float, pointer = upc.AtomicOps, upc.AccessOps | upc.NumericOps, upc.AccessOps
	run(t, 2, func(pe *shmem.PE) {
		valid := 0
		for i, c := range []struct {
			abbrev string
			check  func(*testing.T, *shmem.PE, upc.Type) upc.Op
			want   upc.Op
		}{
			{"C", checkPairs[int8], 0}, {"UC", checkPairs[uint8], 0}, {"S", checkPairs[int16], 0}, {"US", checkPairs[uint16], 0},
			{"I", checkPairs[int32], all}, {"UI", checkPairs[uint32], all}, {"L", checkPairs[int], all}, {"UL", checkPairs[uint], all},
			{"LL", checkPairs[int64], all}, {"ULL", checkPairs[uint64], all},
			{"I8", checkPairs[int8], 0}, {"UI8", checkPairs[uint8], 0}, {"I16", checkPairs[int16], 0}, {"UI16", checkPairs[uint16], 0},
			{"I32", checkPairs[int32], all}, {"UI32", checkPairs[uint32], all}, {"I64", checkPairs[int64], all}, {"UI64", checkPairs[uint64], all},
			{"F", checkPairs[float32], float}, {"D", checkPairs[float64], float}, {"LD", checkPairs[float64], 0}, {"PTS", checkPairs[upc.Ptr], pointer},
		} {
			info := upc.Types()[i]
			got := c.check(t, pe, upc.Type(i+1))
			if got != c.want || info.Abbrev != c.abbrev || info.Type != upc.Type(i+1) {
				t.Errorf("%+v accepts %v, want %s with %v", info, got, c.abbrev, c.want)
			}
			for range got.All() {
				valid++
			}
		}
		if valid != 153 || len(upc.Types()) != 22 {
			t.Errorf("%d valid pairs of %d types", valid, len(upc.Types()))
		}
	})
}

func checkFloatRules[T float32 | float64](t *testing.T, pe *shmem.PE) {
	d, r := must.Get(upc.NewDomain[T](pe, upc.AccessOps|upc.NumericOps)), must.Get(shmem.Alloc[T](pe, 1)).On(0)
	nan, minus := T(math.NaN()), T(math.Copysign(0, -1))
	for _, c := range []struct {
		op        upc.Op
		old, want T
		operands  []T
	}{
		{upc.CSwap, minus, 1, []T{0, 1}}, {upc.CSwap, 0, nan, []T{minus, nan}}, {upc.CSwap, nan, nan, []T{nan, 1}}, {upc.CSwap, 0, minus, []T{0, minus}},
		{upc.Min, minus, 0, []T{0}}, {upc.Min, 0, minus, []T{minus}}, {upc.Max, 0, minus, []T{minus}},
		{upc.Min, 1, nan, []T{nan}}, {upc.Max, 1, nan, []T{nan}}, {upc.Min, nan, 1, []T{1}}, {upc.Max, nan, 1, []T{1}},
		{upc.Sub, minus, minus, []T{0}}, {upc.Mult, 0, minus, []T{-1}}, {upc.Add, nan, nan, []T{1}},
	} {
		d.Relaxed(upc.Set, r, 0, c.old)
		d.Relaxed(c.op, r, 0, c.operands...)
		got, want := float64(d.Relaxed(upc.Get, r, 0)), float64(c.want)
		if math.Float64bits(got) != math.Float64bits(want) && (!math.IsNaN(got) || !math.IsNaN(want)) {
			t.Errorf("%v on %v with %v: got %v, want %v", c.op, c.old, c.operands, got, want)
		}
	}
}

func TestSignedZerosAndNaNs(t *testing.T) {
	run(t, 1, func(pe *shmem.PE) {
		checkFloatRules[float32](t, pe)
		checkFloatRules[float64](t, pe)
	})
}

func TestPointerCSwapIgnoresPhase(t *testing.T) {
	run(t, 2, func(pe *shmem.PE) {
		a, b := must.Get(upc.Alloc[int](pe, 20, 4)), must.Get(upc.Alloc[int](pe, 20, 4))
		d, r := must.Get(upc.NewDomain[upc.Ptr](pe, upc.AccessOps)), must.Get(shmem.Alloc[upc.Ptr](pe, 1)).On(1-pe.Rank())
		held, next := a.Pointer(6), a.Pointer(9).Ptr()
		d.Relaxed(upc.Set, r, 0, held.Ptr())
		for _, other := range []upc.Ptr{0, a.Pointer(2).Ptr(), a.Pointer(7).Ptr(), b.Pointer(6).Ptr()} {
			d.Relaxed(upc.CSwap, r, 0, other, 0)
		}
		if held.ResetPhase().Ptr() == held.Ptr() {
			t.Error("the phase was not packed")
		}
		if old := d.Strict(upc.CSwap, r, 0, held.ResetPhase().Ptr(), next); a.Resolve(old) != held || d.Relaxed(upc.Get, r, 0) != next {
			t.Errorf("found %v, and left %v", a.Resolve(old), a.Resolve(d.Relaxed(upc.Get, r, 0)))
		}
	})
}

func TestDomainMisuse(t *testing.T) {
	run(t, 2, func(pe *shmem.PE) {
		a := must.Get(shmem.Alloc[int](pe, 1))
		d, r := must.Get(upc.NewDomain[int](pe, upc.Add|upc.Get|upc.CSwap)), a.On(pe.Rank())
		wantPanic(t, `upc.Relaxed: Min is not one of the domain's operations, Add\|Get\|CSwap`, func() { d.Relaxed(upc.Min, r, 0, -1) })
		wantPanic(t, `upc.Strict: Add\|Get is not one of .*`, func() { d.Strict(upc.Add|upc.Get, r, 0, 1) })
		wantPanic(t, `upc.Relaxed: Add takes 1 operand, not 2`, func() { d.Relaxed(upc.Add, r, 0, 1, 2) })
		wantPanic(t, `upc.Strict: CSwap takes 2 operands, not 3`, func() { d.Strict(upc.CSwap, r, 0, 0, 1, 2) })
		wantPanic(t, `upc.Relaxed: Get takes no operand, not 1`, func() { d.Relaxed(upc.Get, r, 0, 1) })
		wantPanic(t, `upc.Relaxed: index 1 is outside an array of length 1`, func() { d.Relaxed(upc.Add, r, 1, 1) })
		d.Free()
		wantPanic(t, `upc.Relaxed: the domain was used after Free`, func() { d.Relaxed(upc.Add, r, 0, 1) })
		wantPanic(t, `upc.Free: the domain was freed twice`, d.Free)
		if r.At(0) != 0 {
			t.Error("misuse changed memory")
		}
		wantPanic(t, `upc.NewDomain: Xor is not an atomic operation on UPC_DOUBLE \(float64\)`, func() { must.Get(upc.NewDomain[float64](pe, upc.Add|upc.Xor)) })
		wantPanic(t, `upc.NewDomain: LogOr is not an atomic operation on UPC_LONG \(int\)`, func() { must.Get(upc.NewDomain[int](pe, upc.LogOr)) })
		wantPanic(t, `upc.NewDomain: the set of operations is empty`, func() { must.Get(upc.NewDomain[int](pe, 0)) })
		wantPanic(t, `upc.NewDomain: 9 is not a hint`, func() { must.Get(upc.NewDomain[int](pe, upc.Add, 9)) })
		wantPanic(t, `upc.NewDomainOf: int does not represent UPC_INT`, func() { must.Get(upc.NewDomainOf[int](pe, upc.Int, upc.Add)) })
		wantPanic(t, `upc.NewDomain: arguments differ: \(UPC_LONG, .* on PE \d`, func() { must.Get(upc.NewDomain[int](pe, upc.Add<<pe.Rank())) })
	})
}

func TestIsFastAndNothingAllocates(t *testing.T) {
	shmemtest.Run(t, 1, func(pe *shmem.PE) {
		ints, floats := must.Get(upc.Alloc[int32](pe, 1, 1)), must.Get(shmem.Alloc[float64](pe, 1)).On(0)
		r, _ := ints.Locate(0)
		if !upc.IsFast(pe, upc.Add|upc.CSwap, r) || upc.IsFast(pe, upc.Add|upc.Mult, r) || !upc.IsFast(pe, upc.Get, floats) || upc.IsFast(pe, upc.Add, floats) {
			t.Error("IsFast is wrong")
		}
		d := must.Get(upc.NewDomain[int32](pe, upc.AtomicOps))
		if n := testing.AllocsPerRun(10, func() {
			d.Relaxed(upc.Add, r, 0, 1)
			d.Strict(upc.CSwap, r, 0, 1, 2)
			d.RelaxedAt(upc.Max, ints.Pointer(0), 5)
			d.StrictAt(upc.Xor, ints.Pointer(0), ints.At(0))
		}); n != 0 && !race.Enabled {
			t.Errorf("%v allocations", n)
		}
	})
}
