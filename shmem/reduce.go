package shmem

import (
	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/coll"
)

// An Op is the operation of a reduction.
type Op uint8

// The operations. The bitwise ones take integers, and complex numbers have
// only sums and products. Integers wrap. OpMin and OpMax treat floats as Go's
// min and max do.
const (
	OpAnd Op = iota + 1
	OpOr
	OpXor
	OpMax
	OpMin
	OpSum
	OpProd
)

// An Op has the number of its folds.Op.

func (op Op) String() string { return folds.Op(op).String() }

// Reduce sets dst[i], on every member, to the members' src[i] combined with op.
//
// It is collective, with src equally long on all members. Dst is at least as
// long, and may be src. Floats come out with the same bits on every member, and
// in every run with the same team size, length and placement on hosts.
//
// OpenSHMEM: shmem_sum_reduce and the other reductions.
func Reduce[T Number](t *Team, op Op, dst, src []T) { reduce(t, "Reduce", coll.Reduce, op, dst, src) }

// ReduceValue is [Reduce] for a single value.
func ReduceValue[T Number](t *Team, op Op, v T) T {
	var result [1]T
	reduce(t, "ReduceValue", coll.Reduce, op, result[:], []T{v})
	return result[0]
}

// InclusiveScan is [Reduce] over the members up to and including the caller.
//
// OpenSHMEM: shmem_sum_inscan, with OpSum.
func InclusiveScan[T Number](t *Team, op Op, dst, src []T) {
	reduce(t, "InclusiveScan", coll.InclusiveScan, op, dst, src)
}

// ExclusiveScan is [Reduce] over the members before the caller. The first
// member gets zeros, whatever the operation.
//
// OpenSHMEM: shmem_sum_exscan, with OpSum.
func ExclusiveScan[T Number](t *Team, op Op, dst, src []T) {
	reduce(t, "ExclusiveScan", coll.ExclusiveScan, op, dst, src)
}

func reduce[T Number](t *Team, call string, kind coll.Kind, op Op, dst, src []T) {
	team, e := carrying[T](t, call)
	fold := foldFor(team, call, e, op, len(dst), len(src))
	team.Group().Reduce(call, kind, e, folds.Op(op), fold, mem.Bytes(dst), mem.Bytes(src))
}

// foldFor checks the arguments of a reduction, and returns its fold.
func foldFor(team *core.Team, call string, e *coll.Element, op Op, dstLength, srcLength int) folds.Func {
	fold := folds.For(folds.Op(op), e.Basic)
	if fold == nil {
		panic(team.PE().Faultf(call, "the operation %v is not defined on %v", op, e.Name))
	}
	checkLength(team.PE(), call, "dst", dstLength, srcLength)
	return fold
}

// ReduceFunc is [Reduce] with the caller's function, for any type without pointers.
//
// F must be associative and the same on all members, as any of them may be the
// one to call it. It need not be commutative: a comes from lower ranks than b.
func ReduceFunc[T any](t *Team, f func(a, b T) T, dst, src []T) {
	team, e := carrying[T](t, "ReduceFunc")
	checkLength(team.PE(), "ReduceFunc", "dst", len(dst), len(src))
	team.Group().Reduce("ReduceFunc", coll.Reduce, e, 0, func(dst, a, b []byte) {
		n := len(dst) / e.Width
		results, left, right := mem.View[T](dst, n), mem.View[T](a, n), mem.View[T](b, n)
		for i := range results {
			results[i] = f(left[i], right[i])
		}
	}, mem.Bytes(dst), mem.Bytes(src))
}
