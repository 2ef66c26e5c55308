package mem

import "unsafe"

// A word is 1, 2, 4 or 8 bytes, and must be moved with one load and one store. Go's copy may
// store it twice, which raises a flag again that its waiter has just reset, and an assignment
// stores a struct field by field. Both platforms allow any alignment.

// WordSize is the size of the largest word.
const WordSize = 8

// Assign is *dst = *src for a pointer-free T, and moves a word in one piece.
func Assign[T any](dst, src *T) {
	switch to, from := unsafe.Pointer(dst), unsafe.Pointer(src); unsafe.Sizeof(*src) {
	case 8:
		*(*uint64)(to) = *(*uint64)(from)
	case 4:
		*(*uint32)(to) = *(*uint32)(from)
	case 2:
		*(*uint16)(to) = *(*uint16)(from)
	default:
		*dst = *src
	}
}

// CopyShort copies n bytes, up to WordSize, and moves a word in one piece.
func CopyShort(to, from unsafe.Pointer, n uintptr) {
	if n == WordSize {
		*(*uint64)(to) = *(*uint64)(from)
	} else {
		copyShorter(to, from, n)
	}
}

//go:noinline
func copyShorter(to, from unsafe.Pointer, n uintptr) {
	// Where there are two parts, both are loaded first, as the ranges may overlap.
	switch {
	case n == 4:
		*(*uint32)(to) = *(*uint32)(from)
	case n > 4:
		*(*uint32)(to), *(*uint32)(unsafe.Add(to, n-4)) = *(*uint32)(from), *(*uint32)(unsafe.Add(from, n-4))
	case n == 1:
		*(*uint8)(to) = *(*uint8)(from)
	case n == 2:
		*(*uint16)(to) = *(*uint16)(from)
	case n == 3:
		*(*uint16)(to), *(*uint8)(unsafe.Add(to, 2)) = *(*uint16)(from), *(*uint8)(unsafe.Add(from, 2))
	}
}
