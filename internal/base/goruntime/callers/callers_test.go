package callers

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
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

func TestStackBounds(t *testing.T) {
	StackBounds() // so that the stack need not grow for the next call
	var local byte
	low, high := StackBounds()
	if at, size := uintptr(unsafe.Pointer(&local)), high-low; at < low || at >= high || size&(size-1) != 0 {
		t.Errorf("a local variable is at %#x, and the stack from %#x to %#x", at, low, high)
	}
}

type tellsOfCrash struct{}

func (*tellsOfCrash) Error() string { return "crashing: " + strconv.FormatBool(Crashing()) }

func TestCrashing(t *testing.T) {
	if os.Getenv("CRASH") != "" {
		go panic(&tellsOfCrash{})
		select {}
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestCrashing$", "-test.timeout=1m")
	cmd.Env = append(os.Environ(), "CRASH=1")
	dump, _ := cmd.CombinedOutput()
	if plain := (&tellsOfCrash{}).Error(); plain != "crashing: false" || !strings.Contains(string(dump), "panic: crashing: true") {
		t.Errorf("got %q from a plain call, and from a crash:\n%s", plain, dump)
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
