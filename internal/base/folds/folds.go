// Package folds combines arrays element by element, for reductions.
//
// Integers wrap. Min and Max on floats follow Go's built-in functions: a NaN
// wins, and -0 is less than +0. Of two NaNs, every operation keeps the first. A
// result has the same bits at every length, and at every position in the array.
package folds

import "fmt"

// A Func sets dst[i] = a[i] op b[i] for each whole element in dst.
//
// The slices need no alignment. dst may be exactly a or b, but must not overlap
// them otherwise. A Func panics if a or b is shorter than dst.
type Func func(dst, a, b []byte)

// A table holds a Func or nil for each Type and Op.
type table [Complex128 + 1]row

type row [Prod + 1]Func

var name, kernels = fastest()

// For returns this CPU's fastest kernel for op on elements of type t. It
// returns nil for a bitwise operation on floats or complex numbers, for Min or
// Max on complex numbers, and for an unknown op or t.
func For(op Op, t Type) Func {
	if op > Prod || t > Complex128 {
		return nil
	}
	return kernels[t][op]
}

// Name reports which kernels this CPU uses: "avx2", "neon" or "portable".
func Name() string { return name }

// A lengthError is the panic of a Func whose operand is too short. Formatting
// it later keeps the check small enough to inline.
type lengthError struct{ dst, a, b int }

func (e lengthError) Error() string {
	return fmt.Sprintf("kernel: operands of %d and %d bytes cannot fill a result of %d", e.a, e.b, e.dst)
}
