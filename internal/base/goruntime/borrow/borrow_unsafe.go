// Package borrow keeps a caller's buffer on its stack across a call through an interface or a function value.
//
// The compiler cannot see such a callee, so it would move every small slice that a program
// passes to Put or Reduce to the heap. Hide vouches for the callee instead. If one did keep the
// slice, the pointer would go stale when the stack next moves, so the test follows each hidden slice.
package borrow

import (
	"unsafe"

	"github.com/farside/farside/internal/base/goruntime/callers"
)

// Hide hides s from escape analysis. The result may be sliced, passed on and returned, but not stored.
//
//go:nocheckptr
//go:norace
func Hide[T any](s []T) []T {
	// Nothing that could move the stack may run between these two lines, as a check of the pointer would.
	address := uintptr(unsafe.Pointer(unsafe.SliceData(s)))
	return unsafe.Slice(*(**T)(unsafe.Pointer(&address)), len(s))
}

// IsOnStack reports whether s lies on the caller's stack.
//
//go:nocheckptr
//go:norace
func IsOnStack(s []byte) bool {
	low, high := callers.StackBounds() // first, as any call may move the stack
	return uintptr(unsafe.Pointer(unsafe.SliceData(s)))-low < high-low
}

// Keep is for a callee that holds on to s, which is on no stack. That is so in a NonBlocking call, whose slice callers never hide.
func Keep(s []byte) []byte { return Hide(s) }
