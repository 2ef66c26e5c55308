package callers

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// Go offers no interface for these. The tests fail if a release changes what they go by.

// Crashing reports whether the caller is an Error method that the runtime has
// called to print a panic that nothing recovered.
func Crashing() bool {
	var caller [1]uintptr
	runtime.Callers(3, caller[:])
	frame, _ := runtime.CallersFrames(caller[:]).Next()
	return frame.Function == "runtime.preprintpanics"
}

// Goroutine returns the number of the calling goroutine, which no other ever has. It takes microseconds.
func Goroutine() (id uint64) {
	heading := make([]byte, 32)
	_, _ = fmt.Sscanf(string(heading[:runtime.Stack(heading, false)]), "goroutine %d", &id)
	return id
}

// PanicStack returns the stack of a panicking goroutine, without the frames that handle the panic.
func PanicStack() string {
	stack := strings.TrimSpace(string(debug.Stack()))
	return stack[strings.Index(stack, "\npanic(")+1:]
}
