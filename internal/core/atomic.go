package core

import (
	"sync/atomic"

	"github.com/farside/farside/internal/mem"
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

// An Atomic is one operation on an aligned word of 4 or 8 bytes.
type Atomic struct {
	Op       AtomicOp
	Width    uint8
	Operand  uint64
	Expected uint64 // for AtomicCompareSwap
}

// Apply performs the operation on the word that b starts with, and returns its old value.
func (a Atomic) Apply(b []byte) uint64 {
	if a.Width == 4 {
		return uint64(apply(mem.As[atomic.Uint32](b), a.Op, uint32(a.Operand), uint32(a.Expected)))
	}
	return apply(mem.As[atomic.Uint64](b), a.Op, a.Operand, a.Expected)
}

type word[U any] interface {
	Load() U
	Swap(U) U
	CompareAndSwap(old, next U) bool
	Add(U) U
	And(U) U
	Or(U) U
}

func apply[U uint32 | uint64, W word[U]](w W, op AtomicOp, operand, expected U) U {
	switch op {
	case AtomicLoad:
		return w.Load()
	case AtomicSwap:
		return w.Swap(operand)
	case AtomicAdd:
		return w.Add(operand) - operand
	case AtomicAnd:
		return w.And(operand)
	case AtomicOr:
		return w.Or(operand)
	case AtomicXor:
		for {
			if old := w.Load(); w.CompareAndSwap(old, old^operand) {
				return old
			}
		}
	}
	for !w.CompareAndSwap(expected, operand) {
		if old := w.Load(); old != expected {
			return old
		}
	}
	return expected
}
