package callers

import (
	"runtime"
	"strings"
)

// A frame is what a frame pointer leads to, on amd64 and arm64 alike. It lies on the goroutine's own stack.
type frame struct {
	caller        *frame
	returnAddress uintptr
}

// framePointer returns its caller's frame.
func framePointer() *frame

// IsDeferred reports whether its caller is what a defer statement has called. That caller must have a result, and not be inlined.
// The compiler then calls it from a wrapper, which runtime.Callers would leave out.
//
//go:noinline
func IsDeferred() bool {
	return strings.Contains(runtime.FuncForPC(framePointer().caller.returnAddress-1).Name(), ".deferwrap")
}
