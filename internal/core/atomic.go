package core

import (
	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
)

// An AtomicOp is a kind of atomic operation.
type AtomicOp uint8

// The atomic operations. A store is a swap whose result is not wanted.
const (
	AtomicLoad AtomicOp = iota
	AtomicSwap
	AtomicCompareSwap
	AtomicAdd
	AtomicAnd
	AtomicOr
	AtomicXor
)

// An Atomic is one operation on an aligned word of 1, 2, 4 or 8 bytes.
type Atomic struct {
	Op       AtomicOp
	Width    uint8
	Operand  uint64
	Expected uint64 // for AtomicCompareSwap
}

// Valid reports whether Apply knows the operation and the width. The word's
// range and alignment are the caller's to check.
func (a Atomic) Valid() bool {
	return a.Op <= AtomicXor && (a.Width == 1 || a.Width == 2 || a.Width == 4 || a.Width == 8)
}

// Apply performs a valid operation on the word that b starts with, and returns its old value.
func (a Atomic) Apply(b []byte) uint64 {
	switch a.Width {
	case 1:
		return uint64(apply(mem.As[uint8](b), a))
	case 2:
		return uint64(apply(mem.As[uint16](b), a))
	case 4:
		return uint64(apply(mem.As[uint32](b), a))
	}
	return apply(mem.As[uint64](b), a)
}

func apply[U atom.Integer](word *U, a Atomic) U {
	operand := U(a.Operand)
	switch a.Op {
	case AtomicLoad:
		return atom.Load(word)
	case AtomicSwap:
		return atom.Swap(word, operand)
	case AtomicAdd:
		return atom.Add(word, operand)
	case AtomicAnd:
		return atom.And(word, operand)
	case AtomicOr:
		return atom.Or(word, operand)
	case AtomicXor:
		return atom.Xor(word, operand)
	case AtomicCompareSwap:
		return atom.CompareAndExchange(word, U(a.Expected), operand)
	}
	panic("an AtomicOp has no case")
}
