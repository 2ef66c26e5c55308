package carriertest

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// SignalHandlers asks the kernel, whose struct sigaction starts with the handler.
func SignalHandlers() (handlers [65]uintptr) {
	for signal := range handlers {
		var action [4]uintptr
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0)
		handlers[signal] = action[0]
	}
	return handlers
}
