// Package access reads and updates a variable in the access modes of Java's
// VarHandle. It needs no job and no launcher.
//
// Each function takes a *T: a field, a global, an element, or a place in a
// [View] of bytes or of memory outside Go's heap. T is bool, an integer or a
// float, or a type defined on one. No operation allocates or touches a
// neighbouring byte. Floats compare by their bits, so +0 and -0 differ, and a
// NaN equals itself.
//
// From the weakest mode to the strongest:
//
//   - Plain is Go's ordinary access. One that meets a write is a data race.
//   - Opaque is atomic, and all threads see one order of a variable's values.
//     It orders no other variable.
//   - Release and acquire add this: whoever acquires a released value sees all
//     that was done before the release.
//   - Volatile adds one order of all volatile accesses, as in sync/atomic.
//     An update with no mode in its name is volatile.
//
// To the race detector every mode but plain is synchronisation, except in
// memory that the program maps by itself, which the detector does not see.
package access

import "github.com/farside/farside/internal/base/atom"

type (
	// Value is bool, the integers, the floats, and the types defined on them.
	Value = atom.Value
	// Number is [Value] without bool.
	Number = atom.Number
	// Bitwise is [Value] without the floats.
	Bitwise = atom.Bitwise
)
