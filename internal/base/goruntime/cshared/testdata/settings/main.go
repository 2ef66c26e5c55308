// Settings prints which of three things Go's runtime does.
package main

// static void take(void *p) {}
import "C"

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"github.com/farside/farside/internal/base/goruntime/bigstack"
)

func main() {
	fmt.Printf("signals %t, shrinks %t, checks %t", signalsItself(), shrinksStacks(), checksPointers())
}

func signalsItself() bool {
	urgent := make(chan os.Signal, 1)
	signal.Notify(urgent, syscall.SIGURG)
	for start := time.Now(); time.Since(start) < 200*time.Millisecond && len(urgent) == 0; {
	}
	return len(urgent) > 0
}

// grow takes 1 MiB of stack.
func grow(depth int) byte {
	var frame [1024]byte
	if depth > 0 {
		frame[depth%len(frame)] = grow(depth - 1)
	}
	return frame[1]
}

func shrinksStacks() bool {
	grow(1024)
	for range 8 {
		runtime.GC()
	}
	return !bigstack.Fitted()
}

var pointer = new(new(int))

func checksPointers() (checks bool) {
	defer func() { checks = recover() != nil }()
	C.take(unsafe.Pointer(pointer))
	return false
}
