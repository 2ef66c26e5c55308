package upc

import (
	"fmt"
	"iter"
	"math/bits"
	"strings"
)

// An Op is an operation, or a set of them joined with |.
type Op uint16

// The operations, where t is the target, and a and b are the operands.
//
// As atomics on floats they follow C, not Go's min and max or package access. Min
// and Max store a on a tie, as between +0 and -0, and if either value is a NaN. CSwap
// compares values: +0 matches -0, and a NaN matches nothing. For reductions see [Reduce].
const (
	Add    Op = 1 << iota // t + a
	Mult                  // t * a
	And                   // t & a
	Or                    // t | a
	Xor                   // t ^ a
	LogAnd                // 1 if neither is zero, else 0; only in reductions
	LogOr                 // 0 if both are zero, else 1; only in reductions
	Min                   // t if t < a, else a
	Max                   // t if t > a, else a
	Get                   // t
	Set                   // a
	CSwap                 // b if t == a, else t
	Sub                   // t - a
	Inc                   // t + 1
	Dec                   // t - 1
)

// The classes of operation.
const (
	AccessOps  = Get | Set | CSwap
	BitwiseOps = And | Or | Xor
	NumericOps = Add | Sub | Mult | Inc | Dec | Min | Max
	// AtomicOps are the 13 that a domain may have.
	AtomicOps = AccessOps | BitwiseOps | NumericOps
	// ReduceOps are the 9 that reductions take.
	ReduceOps = Add | Mult | BitwiseOps | LogAnd | LogOr | Min | Max
)

var opNames = [...]string{"Add", "Mult", "And", "Or", "Xor", "LogAnd", "LogOr", "Min", "Max", "Get", "Set", "CSwap", "Sub", "Inc", "Dec"}

// All yields each operation of the set.
func (ops Op) All() iter.Seq[Op] {
	return func(yield func(Op) bool) {
		for rest := ops; rest != 0 && yield(rest&-rest); {
			rest &= rest - 1
		}
	}
}

func (ops Op) String() string {
	if ops == 0 || ops >= 1<<len(opNames) {
		return fmt.Sprintf("Op(%#x)", uint16(ops))
	}
	var names []string
	for op := range ops.All() {
		names = append(names, opNames[bits.TrailingZeros16(uint16(op))])
	}
	return strings.Join(names, "|")
}

// Operands returns how many operands an atomic operation takes.
func (ops Op) Operands() int {
	switch ops {
	case Get, Inc, Dec:
		return 0
	case CSwap:
		return 2
	}
	return 1
}

// isOneOf reports whether ops is a single operation, and in the set.
func (ops Op) isOneOf(set Op) bool { return ops&set != 0 && ops&(ops-1) == 0 }
