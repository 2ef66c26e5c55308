package folds

import "unsafe"

// count returns the number of whole elements of type T in n bytes.
func count[T number](n int) int {
	var element T
	return int(uintptr(n) / unsafe.Sizeof(element))
}

// at points to element i of p, which the caller has checked is in range. Typed
// slices would cost more to make than a call on one element takes.
//
// The pointer may be misaligned. That is sound because T holds no pointers, and
// amd64 and arm64 allow plain loads and stores at any address.
func at[T number](p []byte, i int) *T {
	var element T
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(p)), uintptr(i)*unsafe.Sizeof(element)))
}
