package main

// #include "glue.h"
import "C"

import (
	"unsafe"

	"github.com/farside/farside/internal/trace"
)

//export goTraceName
func goTraceName(category C.int, name C.text_t) C.uint32_t {
	return C.uint32_t(process.Recorder.Name(trace.Category(category), C.GoString(name)))
}

//export goNewLane
func goNewLane() *C.struct_lane {
	lane, _ := process.Recorder.NewLane()
	return (*C.struct_lane)(unsafe.Pointer(lane))
}

//export goMakeRoom
func goMakeRoom(lane *C.struct_lane) { process.Recorder.MakeRoom((*trace.Lane)(unsafe.Pointer(lane))) }

//export goFlushTrace
func goFlushTrace() { process.Recorder.Leave() }
