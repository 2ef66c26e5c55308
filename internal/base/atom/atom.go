// Package atom has the atomic operations under packages access, shmem and upc,
// for every scalar type. All compare floats by their bits.
//
// Each test of a size here is settled at compile time, so an operation on 4 or
// 8 bytes leaves in its caller just what sync/atomic would.
package atom

// Integer is the set of integer types.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Number is the set of types that can be added.
type Number interface{ Integer | ~float32 | ~float64 }

// Bitwise is the set of types that have AND, OR and XOR.
type Bitwise interface{ Integer | ~bool }

// Value is the set of types that can be accessed atomically.
type Value interface{ Number | ~bool }

// IsFloat reports whether T is a floating-point type.
func IsFloat[T Number]() bool { return T(1)/2 != 0 }
