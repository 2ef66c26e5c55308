package launch

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An action is the kernel's struct sigaction on amd64 and arm64.
type action struct{ handler, flags, restorer, mask uint64 }

var (
	defaultAction = action{handler: 0}
	ignoreAction  = action{handler: 1}
)

// swapAction returns the action of sig, and replaces it unless next is nil.
// Package os/signal cannot give a stop signal its default action back.
func swapAction(sig syscall.Signal, next *action) (previous action) {
	// The call fails only for a signal that cannot be caught.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(&previous)), unsafe.Sizeof(previous.mask), 0, 0)
	return previous
}
