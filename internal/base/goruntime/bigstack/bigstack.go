// Package bigstack makes a goroutine's stack fit for a C program's signal
// handlers, which run on whatever stack they interrupt.
//
// Go's stacks lie in its heap, and their sizes are powers of two. What the
// handlers do not need becomes a guard:
//
//	low | guard | room for a handler | Go's frames | high
//
// The runtime must have been told not to shrink stacks.
package bigstack

import (
	"math/bits"
	"os"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/goruntime/callers"
)

const (
	goFrames   = 256 << 10 // far more than the core's deepest call takes
	leastGuard = 256 << 10
	// A frame can leap a narrow guard. Linux leaves 128 MiB free below the top of the main thread's stack.
	mainThreadSpan = 128 << 20

	smallest, largest = 512 << 10, 512 << 20 // Go allows no more
	mostRoom          = largest - 8<<20

	// Under ulimit -v, all stacks together take no more than this part of the limit.
	limitShare = 8
	// Go's heap grows in such steps.
	arena = 64 << 20
)

// Unlimited is the size of a thread's stack under ulimit -s unlimited.
const Unlimited = ^uintptr(0)

// taken is the size of all stacks. The runtime never frees one: it hands a thread's goroutine on to a later thread.
var taken uintptr

// Fitted reports whether the caller's goroutine has been through Fit, on this thread or an earlier one.
func Fitted() bool {
	low, high := callers.StackBounds()
	return high-low >= smallest
}

// Fit gives the caller's stack as much room as its thread has, with a guard
// below, and touches none of it. If it reports false, there is room only for
// the C library's own handlers. Calls must not overlap.
func Fit(threadSize uintptr, isMainThread bool) bool {
	var space unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_AS, &space) // fails only for a bad argument
	budget := uintptr(space.Cur / limitShare)
	room := min(threadSize, mostRoom)
	if threadSize == Unlimited {
		room = min(room, budget/4)
	}
	size := uintptr(1) << bits.Len(uint(goFrames+room+leastGuard-1))
	if isMainThread && space.Cur == unix.RLIM_INFINITY {
		size = max(size, mainThreadSpan)
	}
	if low, high := callers.StackBounds(); size > high-low && (taken+size > budget || !canMap(size+2*arena)) {
		arrange(smallest, 0)
		return false
	}
	return arrange(size, room)
}

// canMap asks first, as the runtime dies when it is refused.
func canMap(size uintptr) bool {
	b, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	return err == nil && unix.Munmap(b) == nil
}

func arrange(size, room uintptr) bool {
	low, high := callers.StackBounds()
	if Fitted() {
		// An earlier thread's guard is in the wrong place, and must not go back into the heap.
		if !onPages(unix.SYS_MPROTECT, low, high, unix.PROT_READ|unix.PROT_WRITE) {
			return false
		}
		taken -= high - low
	}
	growers[bits.Len(uint(size/smallest))-1]()
	low, high = callers.StackBounds()
	taken += high - low
	// With transparent huge pages each stack would cost 2 MiB, and may have got one already.
	onPages(unix.SYS_MADVISE, low, high, unix.MADV_NOHUGEPAGE)
	onPages(unix.SYS_MADVISE, low, high-goFrames, unix.MADV_DONTNEED)
	return onPages(unix.SYS_MPROTECT, low, high-goFrames-room, unix.PROT_NONE)
}

// onPages makes a system call on the whole pages between two addresses.
func onPages(call, low, high, argument uintptr) bool {
	mask := uintptr(os.Getpagesize() - 1)
	low, high = (low+mask)&^mask, high&^mask
	_, _, errno := unix.RawSyscall(call, low, high-low, argument)
	return errno == 0
}

// Each makes the stack at least so long.
var growers = [...]func(){grow512K, grow1M, grow2M, grow4M, grow8M, grow16M, grow32M, grow64M, grow128M, grow256M, grow512M}

func grow512K()
func grow1M()
func grow2M()
func grow4M()
func grow8M()
func grow16M()
func grow32M()
func grow64M()
func grow128M()
func grow256M()
func grow512M()
