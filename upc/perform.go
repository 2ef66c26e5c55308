package upc

import (
	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/shmem"
)

// perform checks an operation and carries it out. Of the updates in package
// shmem it takes the acquiring ones, which need not complete earlier puts.
func (d *Domain[T]) perform(call string, op Op, r shmem.Remote[T], i int, operands []T) T {
	if len(operands) >= len(d.byOperands) || !op.isOneOf(d.byOperands[len(operands)]) || uint(i) >= uint(r.Len()) {
		panic(d.refusal(call, op, r, i, len(operands)))
	}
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
	case And, Or, Xor:
		if coreOf(d.pe).AllDirect() {
			break // to the loop, which is all that amd64 has for these
		}
		if mem.SizeOf[T]() == 4 {
			return T(sendBitwise(op, r, i, uint32(operands[0])))
		}
		return T(sendBitwise(op, r, i, uint64(operands[0])))
	case CSwap:
		if !atom.IsFloat[T]() && d.typ != PTS {
			return shmem.CompareAndExchangeAcquire(r, i, operands[0], operands[1])
		}
	}
	for old := shmem.LoadOpaque(r, i); ; {
		next := old
		if op != CSwap {
			next = combine(op, old, operands[0])
		} else if old == operands[0] || d.typ == PTS && Ptr(old).Equal(Ptr(operands[0])) {
			next = operands[1]
		}
		if op&(CSwap|Min|Max) != 0 && atom.Bits(next) == atom.Bits(old) {
			return old
		}
		found := shmem.CompareAndExchangeAcquire(r, i, old, next)
		if atom.Bits(found) == atom.Bits(old) {
			return old
		}
		old = found
	}
}

// sendBitwise has a transport do the operation in one round trip. U has the size of T.
func sendBitwise[T Element, U uint32 | uint64](op Op, r shmem.Remote[T], i int, v U) U {
	word := shmem.Field(r, i, func(p *T) *U { return mem.As[U](mem.BytesOf(p)) })
	switch op {
	case And:
		return shmem.FetchAnd(word, 0, v)
	case Or:
		return shmem.FetchOr(word, 0, v)
	}
	return shmem.FetchXor(word, 0, v)
}

// combine returns a op b, for one of the ReduceOps that is valid on T.
func combine[T Element](op Op, a, b T) T {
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
