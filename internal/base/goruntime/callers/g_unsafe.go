package callers

import "unsafe"

// A g is the start of the runtime's structure for a goroutine. Cgo relies on this layout too.
type g struct{ stackLow, stackHigh uintptr }

func currentG() *g

// Running tells the caller from all other live goroutines, in a nanosecond or two. It is
// never zero. It passes to a new goroutine when this one ends.
func Running() uint64 { return uint64(uintptr(unsafe.Pointer(currentG()))) }

// StackBounds returns the ends of the caller's stack.
func StackBounds() (low, high uintptr) {
	self := currentG()
	return self.stackLow, self.stackHigh
}
