package network

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// pollFor is ppoll. If it is interrupted, the caller only looks again sooner.
//
// In a short one the thread keeps a spare P. Handing that back and forth would wake
// two more of the runtime's threads at every tick, on cores that PEs are using.
func pollFor(fds *[2]unix.PollFd, timeout time.Duration, spareP bool) {
	limit := unix.NsecToTimespec(int64(timeout))
	if timeout > standbyTime || !spareP {
		_, _ = unix.Ppoll(fds[:], &limit, nil)
		return
	}
	_, _, _ = unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(fds)), uintptr(len(fds)), uintptr(unsafe.Pointer(&limit)), 0, 0, 0)
}
