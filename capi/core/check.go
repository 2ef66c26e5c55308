package main

// #include "glue.h"
import "C"

import (
	"fmt"
	"os"
	"unsafe"

	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/observe/check/record"
)

//export goAskForCheck
func goAskForCheck(call C.call_t) {
	switch {
	case process.Checks != nil:
		process.Checks.Ask()
	case pe.Size() == 1: // as when a debugger or a configure script runs it
		fmt.Fprintln(os.Stderr, pe.Faultf(nameOf(call), "%w; this run is not checked", record.ErrNoChecker))
	default:
		pe.End(1, pe.Faultf(nameOf(call), "%w", record.ErrNoChecker).Error())
	}
}

//export goStartCheck
func goStartCheck() *C.uint32_t {
	if process.Checks == nil || !process.Checks.Wanted.Load() {
		return nil
	}
	return (*C.uint32_t)(unsafe.Pointer(&process.Checks.Tickets))
}

//export goCheckName
func goCheckName(name C.text_t) C.uint32_t {
	return C.uint32_t(process.Checks.Name(event.Setup, C.GoString(name)))
}

//export goNewCheckTrack
func goNewCheckTrack() *C.struct_track {
	track, _ := process.Checks.NewTrack()
	return (*C.struct_track)(unsafe.Pointer(track))
}

//export goCheckReader
func goCheckReader() C.struct_check_reader {
	doorbell, forsaken := process.Checks.Words()
	return C.struct_check_reader{doorbell: (*C.uint32_t)(unsafe.Pointer(doorbell)), forsaken: (*C.uint32_t)(unsafe.Pointer(forsaken))}
}

//export goAddCheckModule
func goAddCheckModule(path C.text_t, base, start, end C.uintptr_t) {
	process.Checks.AddModule(pe.Job(), record.Module{Rank: pe.Rank(), Base: uint64(base), Start: uint64(start), End: uint64(end)}, C.GoString(path))
}
