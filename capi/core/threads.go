package main

// #include "glue.h"
import "C"

import (
	"github.com/farside/farside/internal/base/goruntime"
	"github.com/farside/farside/internal/base/goruntime/bigstack"
	_ "github.com/farside/farside/internal/base/goruntime/cshared" // wraps the runtime's calls of the C library
)

// goPrepareThread is a thread's first call. The library makes one at a time.
//
//export goPrepareThread
func goPrepareThread(stackSize C.size_t, isMainThread C.bool) (handlersFit C.bool) {
	if !bigstack.Fitted() {
		goruntime.AddCThread()
	}
	return C.bool(bigstack.Fit(uintptr(stackSize), bool(isMainThread)))
}
