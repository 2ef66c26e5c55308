package callers

import "unsafe"

// A g is the start of the runtime's structure for a goroutine. Cgo relies on the stack's ends too.
type g struct {
	stackLow, stackHigh uintptr
	_                   [4]uintptr
	thread              *struct{ system *g }
}

func currentG() *g

// Running tells the caller from all other live goroutines, in a nanosecond or two. It is
// never zero. It passes to a new goroutine when this one ends.
func Running() uint64 { return uint64(uintptr(unsafe.Pointer(currentG()))) }

// StackBounds returns the ends of the caller's stack.
func StackBounds() (low, high uintptr) {
	self := currentG()
	return self.stackLow, self.stackHigh
}

// WhichStack reports whether the runtime knows the calling thread, and whether the caller is on that thread's system stack.
//
//go:nosplit
func WhichStack() (isKnown, isSystem bool) {
	self := currentG()
	if self == nil || self.thread == nil {
		return false, false
	}
	return true, self == self.thread.system
}

// Path returns what Running does, and a hash of the return addresses in up to depth frames. The first is the caller's, or with a skip of 1 its caller's.
// A depth of zero counts as 1.
// It follows frame pointers for as long as they stay on the goroutine's stack, which takes a fraction of what runtime.Callers does.
func Path(skip, depth int) (goroutine, hash uint64)
