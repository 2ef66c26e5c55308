// Package access reads and updates ordinary variables atomically. Unlike
// sync/atomic it takes floats, bool and integers of any size, and lets the
// caller choose how much each access orders. It needs no job and no launcher.
//
// Each function takes a pointer to a field, a global or an element:
//
//	access.FetchAdd(&stats.sum, 1.5)
//	access.StoreRelease(&stats.done, true)
//
// The variable is a bool, an integer or a float, or has a type defined on one.
// No operation allocates or touches a neighbouring byte. Floats compare by their
// bits, so +0 and -0 differ, and a NaN equals itself.
//
// # Access modes
//
// A function's name ends in its mode, which says what other goroutines may
// conclude from seeing the access. The modes are those of Java's VarHandle. From
// the weakest to the strongest:
//
//   - Plain is Go's ordinary access. It is a data race if another goroutine uses
//     the variable at the same time, and either of them writes.
//   - Opaque is atomic, and all goroutines see the variable's values in one order.
//     It says nothing of other variables, which suits a progress figure.
//   - Release and acquire hand data over. A goroutine whose [LoadAcquire] sees the
//     value of a [StoreRelease] also sees all that was done before that store.
//   - Volatile also puts all volatile accesses in one order, as sync/atomic does.
//     Choose it if in doubt. An update with no mode in its name is volatile.
//
// The race detector takes every mode but plain as synchronisation.
//
// # Bytes and mapped memory
//
// [At] gives a pointer to the variable at a byte offset in a [View]. [ViewOf]
// makes a View of a slice, and [Allocate] one of new memory outside Go's heap.
// The race detector does not see memory that the program maps by itself.
package access

// Value is bool, the integers, the floats, and the types defined on them.
type Value interface{ Number | ~bool }

// Number is [Value] without bool.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64
}

// Bitwise is [Value] without the floats.
type Bitwise interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr | ~bool
}
