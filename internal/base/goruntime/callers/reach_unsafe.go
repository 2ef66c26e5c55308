package callers

import (
	"slices"
	"unsafe"
)

// Reach returns the caller's stack, and the depth at which its Path, with no skip, covers the lines that Frames(most) finds there.
// It counts by frame pointers, since a Stack lacks the frames of the compiler's wrappers.
//
//go:noinline
func Reach(most int) (stack Stack, depth int) {
	stack = Here()
	frames, _ := stack.Frames(most)
	needed := len(stack)
	if len(frames) == most {
		needed = 0
		for _, f := range frames {
			needed += slices.Index(stack[needed:], f.PC+1) + 1
		}
	}
	for f, passed := framePointer().caller, 0; passed < needed && f.isOnStack(); f = f.caller {
		passed += slices.Index(stack[passed:], f.returnAddress) + 1
		depth++
	}
	return stack, depth
}

func (f *frame) isOnStack() bool {
	low, high := StackBounds()
	return uintptr(unsafe.Pointer(f))-low < high-low
}
