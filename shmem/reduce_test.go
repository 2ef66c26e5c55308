package shmem_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/farside/farside/shmem"
)

type integer interface {
	shmem.Integer | ~int8 | ~int16 | ~uint8 | ~uint16
}

type ordered interface{ integer | ~float32 | ~float64 }

type operations[T any] map[shmem.Op]func(a, b T) T

func arithmetic[T shmem.Number]() operations[T] {
	return operations[T]{shmem.OpSum: sum[T], shmem.OpProd: func(a, b T) T { return a * b }}
}

func ordering[T ordered]() operations[T] {
	ops := arithmetic[T]()
	ops[shmem.OpMin] = func(a, b T) T { return min(a, b) }
	ops[shmem.OpMax] = func(a, b T) T { return max(a, b) }
	return ops
}

func integerReductions[T integer](t *testing.T) {
	ops := ordering[T]()
	ops[shmem.OpAnd] = func(a, b T) T { return a & b }
	ops[shmem.OpOr] = func(a, b T) T { return a | b }
	ops[shmem.OpXor] = func(a, b T) T { return a ^ b }
	checkReductions(t, ops, func(r *rand.Rand) T { return T(r.Uint64()) })
}

// exact returns values whose sums and products need no rounding.
func exact(r *rand.Rand) float64 { return []float64{-2, -1, 0.5, 1, 2}[r.IntN(5)] }

func TestEveryOperationOnEveryType(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"int": integerReductions[int], "int8": integerReductions[int8], "int16": integerReductions[int16],
		"int32": integerReductions[int32], "int64": integerReductions[int64], "named": integerReductions[ticket],
		"uint": integerReductions[uint], "uint8": integerReductions[uint8], "uint16": integerReductions[uint16],
		"uint32": integerReductions[uint32], "uint64": integerReductions[uint64], "uintptr": integerReductions[uintptr],
		"float32": func(t *testing.T) {
			checkReductions(t, ordering[float32](), func(r *rand.Rand) float32 { return float32(exact(r)) })
		},
		"float64": func(t *testing.T) { checkReductions(t, ordering[float64](), exact) },
		"complex64": func(t *testing.T) {
			checkReductions(t, arithmetic[complex64](), func(r *rand.Rand) complex64 { return complex64(complex(exact(r), exact(r))) })
		},
		"complex128": func(t *testing.T) {
			checkReductions(t, arithmetic[complex128](), func(r *rand.Rand) complex128 { return complex(exact(r), exact(r)) })
		},
	} {
		t.Run(name, test)
	}
}

func checkReductions[T shmem.Number](t *testing.T, ops operations[T], value func(*rand.Rand) T) {
	const size = 3
	input := func(r *rand.Rand, members, n int) [][]T {
		return perMember(members, func(int) []T { return perMember(n, func(int) T { return value(r) }) })
	}
	var steps []step[T]
	for op, f := range ops {
		for _, c := range reductions(op, f, input) {
			for _, n := range []int{1, 101, 2801} {
				steps = append(steps, newStep(c, size, n, mixed, uint64(n)))
			}
		}
		s := newStep(reductions(op, f, input)[0], size, 1, private, 0)
		s.name = "ReduceValue with " + op.String()
		s.call = func(team *shmem.Team, dst, src []T) { dst[0] = shmem.ReduceValue(team, op, src[0]) }
		steps = append(steps, s)
	}
	run(t, size, func(pe *shmem.PE) { performAll(t, pe, pe.World(), steps) })
}

func TestMinAndMaxTreatFloatsAsGoDoes(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) {
		negativeZero := math.Copysign(0, -1)
		nan, zero := []float64{1, math.NaN(), 2}[pe.Rank()], []float64{0, negativeZero, 0}[pe.Rank()]
		for _, op := range []shmem.Op{shmem.OpMin, shmem.OpMax} {
			equal(t, pe, op.String()+" is NaN", math.IsNaN(shmem.ReduceValue(pe.World(), op, nan)), true)
			equal(t, pe, op.String()+" is -0", math.Signbit(shmem.ReduceValue(pe.World(), op, zero)), op == shmem.OpMin)
		}
	})
}

// Neither timing, nor the number of cores, nor where the slices lie may change the rounding.
func TestFloatSumsAreReproducible(t *testing.T) {
	eachSize(t, []int{3, 11, 70}, func(t *testing.T, size int) {
		lengths := []int{1, 12, 13, 100, 270, 60000 / size}
		first := make([][]float64, len(lengths))
		for attempt, cores := range []int{2, size, 1} {
			restore := withCores(cores)
			run(t, size, func(pe *shmem.PE) {
				for k, n := range lengths {
					values, dst := randomFor(pe, n), alloc[float64](pe, n).Local()
					if (pe.Rank()+1)*attempt%4 != 0 {
						dst = make([]float64, n)
					}
					for i := range dst {
						dst[i] = math.Ldexp(values.NormFloat64(), values.IntN(40))
					}
					shmem.Reduce(pe.World(), shmem.OpSum, dst, dst)
					if attempt == 0 && pe.Rank() == 0 {
						first[k] = append(first[k], dst...)
					}
					pe.Barrier()
					equalSlices(t, pe, "sums", dst, first[k])
				}
			})
			restore()
		}
	})
}
