package main

// #include "glue.h"
import "C"

import (
	"strings"
	"unsafe"

	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/observe/trace"
)

//export goTraceName
func goTraceName(category C.int, name C.text_t) C.uint32_t {
	call, _, _ := strings.Cut(C.GoString(name), " ") // in a checked Java program, a line follows
	return C.uint32_t(process.Recorder.Name(event.Category(category), call))
}

//export goNewTrack
func goNewTrack() *C.struct_track {
	track, _ := process.Recorder.NewTrack()
	return (*C.struct_track)(unsafe.Pointer(track))
}

//export goMakeRoom
func goMakeRoom(track *C.struct_track) C.bool {
	process.Recorder.MakeRoom((*trace.Track)(unsafe.Pointer(track)))
	return C.bool(!process.Recorder.HasStopped())
}

//export goFlushTrace
func goFlushTrace() { process.Recorder.Leave() }
