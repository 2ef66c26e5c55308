package shmem

// Integer is the set of types that every atomic operation takes, and that waits compare.
type Integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~uintptr
}

// Word is the set of types that can be loaded, stored and swapped atomically.
type Word interface {
	Integer | ~float32 | ~float64
}

// Number is the set of types that reductions take.
type Number interface {
	Word | ~int8 | ~int16 | ~uint8 | ~uint16 | ~complex64 | ~complex128
}
