package callers

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// Go offers no interface for these. The tests fail if a release changes what they go by.

// IsPanicking reports whether the caller is within a deferred call that a panic has started, recovered or not.
func IsPanicking() bool { return isWithin("runtime.gopanic") }

// IsExiting is the same for runtime.Goexit.
func IsExiting() bool { return isWithin("runtime.Goexit") }

func isWithin(function string) bool {
	return slices.ContainsFunc(Here(), func(pc uintptr) bool { return runtime.FuncForPC(pc-1).Name() == function })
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
