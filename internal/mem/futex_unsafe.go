package mem

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	futexWaitBitset = 9
	futexWakeBitset = 10

	// AllChannels sleeps on, or wakes, every one of a word's 32 channels.
	AllChannels = math.MaxUint32
)

// Sleep blocks while *word is seen, until a Wake from any process on one of
// the channels, or for at most timeout. It may also return early.
func Sleep(word *atomic.Uint32, seen, channels uint32, timeout time.Duration) {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // cannot fail for this clock
	deadline := unix.NsecToTimespec(now.Nano() + int64(timeout))
	// Every outcome means the same to the caller: look again.
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWaitBitset,
		uintptr(seen), uintptr(unsafe.Pointer(&deadline)), 0, uintptr(channels))
}

// Wake ends every Sleep on word that listens to one of the channels.
func Wake(word *atomic.Uint32, channels uint32) {
	_, _, _ = unix.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWakeBitset,
		math.MaxInt32, 0, 0, uintptr(channels))
}

// Yield offers this thread's core to another process.
func Yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
