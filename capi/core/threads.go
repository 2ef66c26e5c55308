package main

// #include "glue.h"
import "C"

import (
	"runtime"

	"github.com/farside/farside/internal/base/goruntime/bigstack"
)

// mostThreadsWithP bounds the Ps, which cost memory and slow the scheduler's searches.
const mostThreadsWithP = 512

// callers is the most threads that have used the core at one time, and callersWithP how many there are Ps for.
var callers, callersWithP = 0, 1

// goPrepareThread is a thread's first call. The library makes one at a time.
//
//export goPrepareThread
func goPrepareThread(stackSize C.size_t, isMainThread C.bool) (handlersFit C.bool) {
	if !bigstack.Fitted() {
		addCaller()
	}
	return C.bool(bigstack.Fit(uintptr(stackSize), bool(isMainThread)))
}

// addCaller sees to it that a thread finds a P. One that returns to C keeps its
// own until the runtime's monitor takes it away, which is 10 ms later.
func addCaller() {
	if callers++; callers > callersWithP && callersWithP < mostThreadsWithP {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + callersWithP)
		callersWithP *= 2
	}
}
