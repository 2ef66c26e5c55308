package goruntime

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An Action is the kernel's struct sigaction on amd64 and arm64.
type Action struct{ handler, flags, restorer, mask uint64 }

// The actions that need no handler.
var (
	DefaultAction = Action{handler: 0}
	IgnoreAction  = Action{handler: 1}
)

// Ignores reports whether the action is to ignore the signal.
func (a Action) Ignores() bool { return a.handler == IgnoreAction.handler }

// SwapAction returns the action of sig, and replaces it unless next is nil.
// Package os/signal cannot give a stop signal its default action back.
func SwapAction(sig syscall.Signal, next *Action) (previous Action) {
	// The call fails only for a signal that cannot be caught.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(&previous)), unsafe.Sizeof(previous.mask), 0, 0)
	return previous
}
