package goruntime

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These block without telling Go's scheduler, which would wake its monitor and
// pass the P to another thread, on cores that PEs are using. The thread keeps its
// P and may hold up a collection, so the time must be short. Either may return early.

// RawFutex is the futex operation op, which waits while *word is seen.
func RawFutex(word *atomic.Uint32, op uintptr, seen, bitset uint32, limit *unix.Timespec) {
	_, _, _ = unix.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), op, uintptr(seen), uintptr(unsafe.Pointer(limit)), 0, uintptr(bitset))
}

// RawPoll is ppoll.
func RawPoll(fds []unix.PollFd, limit *unix.Timespec) {
	_, _, _ = unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(unsafe.SliceData(fds))), uintptr(len(fds)), uintptr(unsafe.Pointer(limit)), 0, 0, 0)
}
