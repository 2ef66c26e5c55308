package callers

import (
	"slices"
	"unsafe"
)

// Reach returns the caller's stack, and its Depth.
//
//go:noinline
func Reach(most int) (stack Stack, depth int) {
	stack = Here()
	return stack, stack.Depth(most) - 1
}

// Depth returns that at which the caller's Path, with no skip, covers the lines that Frames(most) finds. The stack must be the caller's, or its start.
// It counts by frame pointers, since a Stack lacks the frames of the compiler's wrappers.
//
//go:noinline
func (s Stack) Depth(most int) (depth int) {
	frames := s.Frames(most)
	needed := len(s)
	if len(frames) == most {
		needed = 0
		for _, f := range frames {
			needed += slices.Index(s[needed:], f.PC+1) + 1
		}
	}
	for f, passed := framePointer().caller, 0; passed < needed && f.isOnStack(); f = f.caller {
		passed += slices.Index(s[passed:], f.returnAddress) + 1
		depth++
	}
	return depth
}

func (f *frame) isOnStack() bool {
	low, high := StackBounds()
	return uintptr(unsafe.Pointer(f))-low < high-low
}
