package core

import (
	"strings"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/outbox"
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
	AtomicMul
	// A minimum or maximum is as in package atom.
	AtomicMinUnsigned
	AtomicMaxUnsigned
	AtomicMinSigned
	AtomicMaxSigned
	AtomicAddFloat
	AtomicMulFloat
	AtomicMinFloat
	AtomicMaxFloat

	// AtomicOps counts the operations, and stays last.
	AtomicOps
)

// These fail to compile unless the records between hosts have a code for each operation, and know the one with two operands.
var _, _ = [outbox.MostOps - AtomicOps]struct{}{}, [1]struct{}{}[AtomicCompareSwap-outbox.CompareSwap]

// AtomicNames has each operation's name in C. One that ends in FLOAT takes only words of 4 or 8 bytes.
var AtomicNames = [AtomicOps]string{
	AtomicLoad: "LOAD", AtomicSwap: "SWAP", AtomicCompareSwap: "COMPARE_SWAP", AtomicAdd: "ADD",
	AtomicAnd: "AND", AtomicOr: "OR", AtomicXor: "XOR", AtomicMul: "MUL",
	AtomicMinUnsigned: "MIN_UNSIGNED", AtomicMaxUnsigned: "MAX_UNSIGNED", AtomicMinSigned: "MIN_SIGNED", AtomicMaxSigned: "MAX_SIGNED",
	AtomicAddFloat: "ADD_FLOAT", AtomicMulFloat: "MUL_FLOAT", AtomicMinFloat: "MIN_FLOAT", AtomicMaxFloat: "MAX_FLOAT",
}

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
	return a.Op < AtomicOps && (a.Width == 4 || a.Width == 8 || (a.Width == 1 || a.Width == 2) && !strings.HasSuffix(AtomicNames[a.Op], "FLOAT"))
}

// Apply performs a valid operation on the word that b starts with, and returns its old value.
func (a Atomic) Apply(b []byte) uint64 {
	switch a.Width {
	case 1:
		return uint64(apply[uint8, int8, float32](b, a))
	case 2:
		return uint64(apply[uint16, int16, float32](b, a))
	case 4:
		return uint64(apply[uint32, int32, float32](b, a))
	}
	return apply[uint64, int64, float64](b, a)
}

// apply takes the word for whichever of the three types the operation is for.
func apply[U, Signed atom.Integer, Float atom.Number](b []byte, a Atomic) U {
	word, operand := mem.As[U](b), U(a.Operand)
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
	case AtomicMul:
		return atom.Mul(word, operand)
	case AtomicMinUnsigned:
		return atom.Min(word, operand)
	case AtomicMaxUnsigned:
		return atom.Max(word, operand)
	case AtomicMinSigned:
		return U(atom.Min(mem.As[Signed](b), Signed(operand)))
	case AtomicMaxSigned:
		return U(atom.Max(mem.As[Signed](b), Signed(operand)))
	case AtomicAddFloat:
		return U(atom.Bits(atom.Add(mem.As[Float](b), atom.FromBits[Float](a.Operand))))
	case AtomicMulFloat:
		return U(atom.Bits(atom.Mul(mem.As[Float](b), atom.FromBits[Float](a.Operand))))
	case AtomicMinFloat:
		return U(atom.Bits(atom.Min(mem.As[Float](b), atom.FromBits[Float](a.Operand))))
	case AtomicMaxFloat:
		return U(atom.Bits(atom.Max(mem.As[Float](b), atom.FromBits[Float](a.Operand))))
	}
	panic("an AtomicOp has no case")
}
