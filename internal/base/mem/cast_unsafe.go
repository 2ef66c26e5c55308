// Package mem views memory as other types, and copies it.
package mem

import "unsafe"

// Pointer returns the address of s's first element.
func Pointer[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// Address returns Pointer as a number, for comparing.
func Address[T any](s []T) uintptr { return uintptr(Pointer(s)) }

// SizeOf returns the size of a T in bytes.
func SizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// Bytes views the elements of s, which hold no pointers, as bytes.
func Bytes[T any](s []T) []byte { return unsafe.Slice((*byte)(Pointer(s)), len(s)*SizeOf[T]()) }

// String views b as a string, which must not be used once b has changed.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// BytesOf views *p, which holds no pointers, as bytes.
func BytesOf[T any](p *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }

// View views the start of b as n pointer-free elements. The caller sees to
// their alignment.
func View[T any](b []byte, n int) []T {
	return unsafe.Slice((*T)(Pointer(b[:n*SizeOf[T]()])), n)
}

// As views the start of b as one pointer-free T. The caller sees to its alignment.
func As[T any](b []byte) *T { return (*T)(Pointer(b[:SizeOf[T]()])) }

// Overlap reports whether a and b share a byte.
func Overlap(a, b []byte) bool {
	return len(a) > 0 && len(b) > 0 &&
		Address(a) < Address(b)+uintptr(len(b)) && Address(b) < Address(a)+uintptr(len(a))
}

// Cast views *p, which may be nil, as a type of the same layout, such as a struct whose only field is a From.
func Cast[To, From any](p *From) *To { return (*To)(unsafe.Pointer(p)) }
