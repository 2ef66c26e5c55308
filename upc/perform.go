package upc

import (
	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/shmem"
)

// perform checks an operation and carries it out. Of the updates in package
// shmem it takes the acquiring ones, which need not complete earlier puts.
func (d *Domain[T]) perform(call string, op Op, r shmem.Remote[T], i int, operands []T) T {
	d.check(call, op, r, i, len(operands))
	switch op {
	case Get:
		return shmem.LoadOpaque(r, i)
	case Set:
		return shmem.SwapAcquire(r, i, operands[0])
	case Add:
		return shmem.FetchAddAcquire(r, i, operands[0])
	case Inc:
		return shmem.FetchAddAcquire(r, i, 1)
	case Sub:
		return shmem.FetchAddAcquire(r, i, -operands[0])
	case Dec:
		one := T(1)
		return shmem.FetchAddAcquire(r, i, -one)
	case Mult:
		return shmem.FetchMul(r, i, operands[0])
	case Min:
		return shmem.FetchMin(r, i, operands[0])
	case Max:
		return shmem.FetchMax(r, i, operands[0])
	case CSwap:
		return d.compareSwap(r, i, operands[0], operands[1])
	}
	if coreOf(d.pe).Can.AllDirect { // a loop is all that amd64 has for the bitwise ones
		for old := shmem.LoadOpaque(r, i); ; {
			found := shmem.CompareAndExchangeAcquire(r, i, old, Combine(op, old, operands[0]))
			if found == old {
				return old
			}
			old = found
		}
	}
	if mem.SizeOf[T]() == 4 {
		return T(fetchBitwise(op, wordAt[uint32](r, i), uint32(operands[0])))
	}
	return T(fetchBitwise(op, wordAt[uint64](r, i), uint64(operands[0])))
}

// compareSwap compares values, not bits. It tries the expected bits first, as that is one round trip.
func (d *Domain[T]) compareSwap(r shmem.Remote[T], i int, expected, v T) T {
	if folds.IsNaN(expected) {
		return shmem.LoadOpaque(r, i)
	}
	for old := expected; ; {
		found := shmem.CompareAndExchangeAcquire(r, i, old, v)
		if atom.Bits(found) == atom.Bits(old) || found != expected && (d.typ != PTS || !Ptr(found).Equal(Ptr(expected))) {
			return found
		}
		old = found
	}
}

// update is perform that need not wait for the old value.
func (d *Domain[T]) update(call string, op Op, r shmem.Remote[T], i int, operands []T) {
	d.check(call, op, r, i, len(operands))
	one := T(1)
	switch {
	case op == Add:
		shmem.Add(r, i, operands[0])
	case op == Sub:
		shmem.Add(r, i, -operands[0])
	case op == Inc:
		shmem.Add(r, i, one)
	case op == Dec:
		shmem.Add(r, i, -one)
	case op == Mult:
		shmem.Mul(r, i, operands[0])
	case op == Min:
		shmem.Min(r, i, operands[0])
	case op == Max:
		shmem.Max(r, i, operands[0])
	case op == Get || op == CSwap:
		d.perform(call, op, r, i, operands)
	case mem.SizeOf[T]() == 4:
		updateBits(op, wordAt[uint32](r, i), uint32(atom.Bits(operands[0])))
	default:
		updateBits(op, wordAt[uint64](r, i), atom.Bits(operands[0]))
	}
}

func (d *Domain[T]) check(call string, op Op, r shmem.Remote[T], i, operands int) {
	if operands >= len(d.byOperands) || !op.isOneOf(d.byOperands[operands]) || uint(i) >= uint(r.Len()) {
		panic(d.refusal(call, op, r, i, operands))
	}
}

// wordAt returns element i as a U, which has the size of T.
func wordAt[U uint32 | uint64, T Element](r shmem.Remote[T], i int) shmem.Remote[U] {
	element := r.Slice(i, i+1)
	return *mem.Cast[shmem.Remote[U]](&element)
}

func fetchBitwise[U uint32 | uint64](op Op, word shmem.Remote[U], v U) U {
	switch op {
	case And:
		return shmem.FetchAnd(word, 0, v)
	case Or:
		return shmem.FetchOr(word, 0, v)
	}
	return shmem.FetchXor(word, 0, v)
}

func updateBits[U uint32 | uint64](op Op, word shmem.Remote[U], v U) {
	switch op {
	case Set:
		shmem.Store(word, 0, v)
	case And:
		shmem.And(word, 0, v)
	case Or:
		shmem.Or(word, 0, v)
	default:
		shmem.Xor(word, 0, v)
	}
}

// Combine returns a op b, for one of the [ReduceOps] that is valid on T.
func Combine[T Element](op Op, a, b T) T {
	switch op {
	case Add:
		return a + b
	case Mult:
		return a * b
	case And:
		return T(uint64(a) & uint64(b))
	case Or:
		return T(uint64(a) | uint64(b))
	case Xor:
		return T(uint64(a) ^ uint64(b))
	case LogAnd:
		return truth[T](a != 0 && b != 0)
	case LogOr:
		return truth[T](a != 0 || b != 0)
	}
	if op == Min && a < b || op == Max && a > b {
		return a
	}
	return b
}

func truth[T Element](holds bool) T {
	if holds {
		return 1
	}
	return 0
}
