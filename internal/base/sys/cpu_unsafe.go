package sys

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CPU returns the number of the CPU that the calling thread is on.
func CPU() int {
	var cpu uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0) // fails only for a bad pointer
	return int(cpu)
}

// AllowedCPUs returns those that the calling thread may use, or none if the kernel does not tell.
func AllowedCPUs() (allowed unix.CPUSet) {
	_ = unix.SchedGetaffinity(0, &allowed)
	return allowed
}

// A PromptThread has the shortest time slice. From Linux 6.12 on, it takes the core from a thread that computes as soon as it wakes.
type PromptThread struct{ id int }

// Follow makes that the calling thread, in place of the last.
func (t *PromptThread) Follow() {
	if id := unix.Gettid(); id != t.id {
		t.Release()
		t.id = id
		setSlice(id, 100*time.Microsecond)
	}
}

// Release gives the thread the usual slice again.
func (t *PromptThread) Release() {
	if t.id != 0 {
		setSlice(t.id, 0)
	}
}

func setSlice(thread int, slice time.Duration) {
	if attributes, err := unix.SchedGetAttr(thread, 0); err == nil && attributes.Policy == unix.SCHED_NORMAL {
		attributes.Runtime = uint64(slice)
		_ = unix.SchedSetAttr(thread, attributes, 0) // only speed depends on it
	}
}
