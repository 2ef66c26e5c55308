package callers

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"
)

// The tests in tests/ cover Line, which needs a program outside these folders.

func TestGoroutinesDiffer(t *testing.T) {
	own, other := Running(), make(chan uint64)
	go func() { other <- Running() }()
	runtime.GC() // which may move the stack
	if theirs := <-other; own == 0 || theirs == 0 || own == theirs || own != Running() {
		t.Errorf("got %d and %d", own, theirs)
	}
}

func TestStackBounds(t *testing.T) {
	StackBounds() // so that the stack need not grow for the next call
	var local byte
	low, high := StackBounds()
	if at, size := uintptr(unsafe.Pointer(&local)), high-low; at < low || at >= high || size&(size-1) != 0 {
		t.Errorf("a local variable is at %#x, and the stack from %#x to %#x", at, low, high)
	}
}

func TestPanicStack(t *testing.T) {
	defer func() {
		if stack := PanicStack(); recover() == nil || !strings.HasPrefix(stack, "panic(") || !strings.Contains(stack, "TestPanicStack") {
			t.Errorf("got\n%s", stack)
		}
	}()
	panic("on purpose")
}
