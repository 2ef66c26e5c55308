package callers

import (
	"runtime/debug"
	"strings"
)

// PanicStack returns the stack of a panicking goroutine, without the frames that handle the panic.
func PanicStack() string {
	stack := strings.TrimSpace(string(debug.Stack()))
	return stack[strings.Index(stack, "\npanic(")+1:]
}
