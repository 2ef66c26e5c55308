package kernel

import "unsafe"

// views returns the whole elements of dst, and as many of a and b, as slices of
// T that share the callers' memory. It panics if a or b is shorter than dst.
//
// The views may be misaligned. That is sound because T holds no pointers, and
// amd64 and arm64 allow plain loads and stores at any address.
func views[T number](dst, a, b []byte) (d, x, y []T) {
	checkLengths(dst, a, b)
	n := uintptr(len(dst)) / unsafe.Sizeof(d[0])
	if n == 0 {
		return nil, nil, nil // even a *T needs a whole element behind it
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&dst[0])), n),
		unsafe.Slice((*T)(unsafe.Pointer(&a[0])), n),
		unsafe.Slice((*T)(unsafe.Pointer(&b[0])), n)
}
