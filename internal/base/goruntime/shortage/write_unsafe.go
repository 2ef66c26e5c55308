package shortage

import (
	"syscall"
	"time"
	"unsafe"

	"github.com/farside/farside/internal/base/goruntime/callers"
)

// The runtime makes all its writes through this if it is set, and has promised to keep it.
//
//go:linkname overrideWrite runtime.overrideWrite
var overrideWrite func(fd uintptr, p unsafe.Pointer, n int32) int32

// intercept reports false if the program has done so itself.
func intercept() bool {
	if overrideWrite != nil {
		return false
	}
	overrideWrite = write
	return true
}

// write may be called on a thread that has no goroutine, and so cannot check its stack.
//
//go:nosplit
func write(fd uintptr, p unsafe.Pointer, n int32) int32 {
	if fd == uintptr(syscall.Stderr) {
		data := unsafe.String((*byte)(p), n)
		if isKnown, isSystem := callers.WhichStack(); isKnown && mayTake(data, isSystem) && takes(data) {
			return n
		}
	}
	return rawWrite(fd, p, n)
}

// rawWrite returns an error as the runtime does, negated.
//
//go:nosplit
func rawWrite(fd uintptr, p unsafe.Pointer, n int32) int32 {
	written, _, errno := syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(p), uintptr(n))
	if errno != 0 {
		return -int32(errno)
	}
	return int32(written)
}

// isExhausted reports whether the process is refused as much memory as the collector's largest queue takes.
func isExhausted() bool {
	const size, noFile = 1 << 20, ^uintptr(0)
	address, _, errno := syscall.RawSyscall6(syscall.SYS_MMAP, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON, noFile, 0)
	if errno == 0 {
		_, _, _ = syscall.RawSyscall(syscall.SYS_MUNMAP, address, size, 0)
	}
	return errno == syscall.ENOMEM
}

// Print writes to standard error within the package's rules.
func Print(s string) {
	rawWrite(uintptr(syscall.Stderr), unsafe.Pointer(unsafe.StringData(s)), int32(len(s)))
}

// Sleep sleeps within the package's rules.
func Sleep(d time.Duration) {
	left := syscall.NsecToTimespec(int64(d))
	for errno := syscall.EINTR; errno == syscall.EINTR; {
		_, _, errno = syscall.RawSyscall(syscall.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&left)), uintptr(unsafe.Pointer(&left)), 0)
	}
}
