package sys

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/goruntime"
)

const (
	futexWake = 1
	// Unlike the plain wait, this one takes a deadline, and a set of bits that a wake must match.
	futexWaitBitset = 9
	matchAny        = math.MaxUint32
)

// Sleep blocks while *word is seen, until a Wake from any process, or for at most timeout.
// It may also return early.
func Sleep(word *atomic.Uint32, seen uint32, timeout time.Duration) {
	deadline := deadlineAfter(timeout)
	// Every outcome means the same to the caller: look again.
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWaitBitset,
		uintptr(seen), uintptr(unsafe.Pointer(&deadline)), 0, matchAny)
}

// Doze is Sleep without telling Go's scheduler, whose monitor would otherwise
// wake dozens of times. The thread keeps its P, so the timeout must be short.
func Doze(word *atomic.Uint32, seen uint32, timeout time.Duration) {
	deadline := deadlineAfter(timeout)
	goruntime.RawFutex(word, futexWaitBitset, seen, matchAny, &deadline)
}

func deadlineAfter(timeout time.Duration) unix.Timespec {
	var now unix.Timespec
	_, _, _ = unix.RawSyscall(unix.SYS_CLOCK_GETTIME, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&now)), 0) // cannot fail
	return unix.NsecToTimespec(now.Nano() + int64(timeout))
}

// Wake ends every Sleep on word.
func Wake(word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, math.MaxInt32)
}

// Yield offers this thread's core to another process.
func Yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
