package folds

// Real is the set of types that are ordered.
type Real interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64
}

// The functions whose names end in Of are the one definition of how two elements combine. The kernels
// here call them, and the C library's are translated from this file's text, so they keep to plain
// if, assignment and return, and to expressions that mean the same in C.

// AndOf returns a & b.
func AndOf[T integer](a, b T) T { return a & b }

// OrOf returns a | b.
func OrOf[T integer](a, b T) T { return a | b }

// XorOf returns a ^ b.
func XorOf[T integer](a, b T) T { return a ^ b }

// Of two NaNs the rest keep a, as the vector instructions do.
// Go's own operations may keep either, and its min and max may mix the bits of both.

// MaxOf returns the greater of a and b.
func MaxOf[T Real](a, b T) T {
	if IsNaN(a) {
		return a
	}
	if IsNaN(b) {
		return b
	}
	return max(a, b)
}

// MinOf returns the lesser of a and b.
func MinOf[T Real](a, b T) T {
	if IsNaN(a) {
		return a
	}
	if IsNaN(b) {
		return b
	}
	return min(a, b)
}

// SumOf returns a + b.
func SumOf[T Real](a, b T) T {
	if IsNaN(a) {
		b = a
	}
	return a + b
}

// ProdOf returns a * b.
func ProdOf[T Real](a, b T) T {
	if IsNaN(a) {
		b = a
	}
	return T(a * b) //nolint:unconvert // stops the compiler from fusing this with an add, as it would on some CPUs only
}

// IsNaN reports whether v is a NaN, which no integer is.
func IsNaN[T Real](v T) bool { return v != v }
