package upc_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

// A reporter is a testing.T or a rapid.T.
type reporter interface{ Errorf(string, ...any) }

// prefixes returns the model with the shape's run replaced by its running results.
func prefixes[T any](s shape, model []T, f func(a, b T) T) (all []T, last T) {
	all = slices.Clone(model)
	for i := s.Start + 1; i < s.Start+s.Count; i++ {
		all[i] = f(all[i-1], all[i])
	}
	return all, all[s.Start+s.Count-1]
}

func checkOperations[T int8 | uint64 | float32](t reporter, pe *shmem.PE, s shape) {
	number := map[bool]T{true: 1}
	models := map[upc.Op]func(a, b T) T{
		upc.Add: func(a, b T) T { return a + b }, upc.Mult: func(a, b T) T { return a * b },
		upc.Min: func(a, b T) T { return min(a, b) }, upc.Max: func(a, b T) T { return max(a, b) },
		upc.And: func(a, b T) T { return T(int(a) & int(b)) }, upc.Or: func(a, b T) T { return T(int(a) | int(b)) },
		upc.Xor:    func(a, b T) T { return T(int(a) ^ int(b)) },
		upc.LogAnd: func(a, b T) T { return number[a != 0 && b != 0] }, upc.LogOr: func(a, b T) T { return number[a != 0 || b != 0] },
	}
	value := func(i int) T { return T([]int{1, -1, 2, 1, -2, -1, 1, 2, -1, 1, 0}[i%11]) }
	src, model := filled(pe, s.Length, s.Block, value)
	dst, _ := filled(pe, s.Length, s.Block, value)
	for op := range upc.TypeOf[T]().ReduceOps().All() {
		want, last := prefixes(s, model, models[op])
		if got := upc.Reduce(op, src.Pointer(s.Start), s.Count); got != last {
			t.Errorf("%v of %T: got %v, want %v", op, got, got, last)
		}
		upc.PrefixReduce(op, dst.Pointer(s.Start), src.Pointer(s.Start), s.Count)
		if got := contents(dst); !slices.Equal(got, want) {
			t.Errorf("prefixes by %v of %T: got %v, want %v", op, got, got, want)
		}
	}
}

// An affine is the function x → Scale*x + Shift. Composing them does not commute.
type affine struct{ Scale, Shift uint32 }

func compose(a, b affine) affine { return affine{a.Scale * b.Scale, a.Shift*b.Scale + b.Shift} }

func checkFunctions(t reporter, pe *shmem.PE, s shape) {
	a, model := filled(pe, s.Length, s.Block, func(i int) affine { return affine{uint32(2*i + 3), uint32(i * i)} })
	p := a.Pointer(s.Start)
	want, last := prefixes(s, model, compose)
	if got := upc.ReduceFunc(compose, upc.NonCommutative, p, s.Count); got != last {
		t.Errorf("in order: got %v, want %v", got, last)
	}
	scales := func(a, b affine) affine { return affine{Scale: a.Scale * b.Scale} }
	if got := upc.ReduceFunc(scales, upc.Commutative, p, s.Count); got.Scale != last.Scale {
		t.Errorf("in any order: got %v, want %v", got, last)
	}
	upc.PrefixReduceFunc(compose, p, p, s.Count)
	if !slices.Equal(contents(a), want) {
		t.Errorf("%+v: the prefixes in place are wrong", s)
	}
}

func TestReductionsMatchALoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawShape(t)
		operations := rapid.SampledFrom([]func(reporter, *shmem.PE, shape){
			checkOperations[int8], checkOperations[uint64], checkOperations[float32],
		}).Draw(t, "type")
		run(t, s.PEs, func(pe *shmem.PE) {
			operations(t, pe, s)
			checkFunctions(t, pe, s)
		})
	})
}

func TestReductionOfManyBatches(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) { checkFunctions(t, pe, shape{3, 70000, 1, 5, 69990}) })
}

func TestReductionOnAnotherThreadAlone(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) {
		a, _ := filled(pe, 12, 2, identity)
		p := a.Pointer(2).WithBlockSize(upc.Indefinite)
		if got := upc.ReduceFunc(func(a, b int) int { return a + b }, upc.NonCommutative, p, 4); got != 2+3+8+9 {
			t.Errorf("got %d", got)
		}
	})
}

func TestSpecialValuesGiveOneResultInEveryLayout(t *testing.T) {
	minus, first, second := math.Copysign(0, -1), math.Float64frombits(0xfff8<<48), math.Float64frombits(0x7ffa<<48)
	zeros, nans := []float64{minus, 0, 0, minus, 0, minus}, []float64{1, first, second, second, 2, 3}
	for size := 1; size <= 3; size++ {
		run(t, size, func(pe *shmem.PE) {
			for _, c := range []struct {
				op     upc.Op
				values []float64
				want   float64
			}{
				{upc.Max, zeros, 0}, {upc.Min, zeros[:5], minus}, {upc.Add, zeros[:1], minus}, {upc.Mult, zeros, minus},
				{upc.Max, nans, first}, {upc.Min, nans, first}, {upc.Add, nans, first}, {upc.Mult, nans, first},
			} {
				for block := 1; block <= 3; block++ {
					n := len(c.values)
					a, _ := filled(pe, n, block, func(i int) float64 { return c.values[i] })
					total := upc.Reduce(c.op, a.Pointer(0), n)
					upc.PrefixReduce(c.op, a.Pointer(0), a.Pointer(0), n)
					if last, want := a.At(n-1), math.Float64bits(c.want); math.Float64bits(total) != want || math.Float64bits(last) != want {
						t.Errorf("%v of %v in blocks of %d on %d PEs: got %x and the prefix %x, want %x",
							c.op, c.values, block, size, math.Float64bits(total), math.Float64bits(last), want)
					}
				}
			}
		})
	}
}
