package callers

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"
)

// The tests in tests/ cover Line, which needs a program outside these folders.

func TestGoroutinesDiffer(t *testing.T) {
	for name, identify := range map[string]func() uint64{"Goroutine": Goroutine, "Running": Running} {
		own, other := identify(), make(chan uint64)
		go func() { other <- identify() }()
		runtime.GC() // which may move the stack
		if theirs := <-other; own == 0 || theirs == 0 || own == theirs || own != identify() {
			t.Errorf("%s: got %d and %d", name, own, theirs)
		}
	}
}

func TestUnwindingIsSeen(t *testing.T) {
	for want, leave := range map[[2]bool]func(){{}: func() {}, {true, false}: func() { panic(1) }, {false, true}: runtime.Goexit} {
		seen := make(chan [2]bool)
		go func() {
			defer func() {
				_ = recover()
				seen <- [2]bool{IsPanicking(), IsExiting()}
			}()
			leave()
		}()
		if got := <-seen; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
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

//go:noinline
func pathBelow(calls, skip, depth int) uint64 {
	if calls > 0 {
		return pathBelow(calls-1, skip, depth)
	}
	_, hash := Path(skip, depth)
	return hash
}

func TestPathsTellCallersApart(t *testing.T) {
	for skip := range 2 {
		// Two frames return into pathBelow, and the third to here.
		if short := 2 - skip; pathBelow(2, skip, short) != pathBelow(3, skip, short) || pathBelow(2, skip, short+1) == pathBelow(3, skip, short+1) {
			t.Errorf("with a skip of %d, the hash is not of so many frames", skip)
		}
	}
	if self, _ := Path(0, 1000); self != Running() {
		t.Errorf("got the goroutine %#x, want %#x", self, Running())
	}
}
