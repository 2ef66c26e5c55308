package main

// #include "glue.h"
import "C"

import (
	"os"
	"path/filepath"
	"runtime/cgo"
	"strconv"
	"strings"
	"unsafe"

	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/observe/tally"
	"github.com/farside/farside/internal/observe/trace"
)

//export goStoreSite
func goStoreSite(category C.int, name, stack C.text_t, places *C.struct_code_place, count C.size_t) C.uint32_t {
	call, _, _ := strings.Cut(C.GoString(name), " ") // in a checked Java program, a line follows
	s := site.Site{Call: call, Category: event.Category(category).String()}
	for line := range strings.Lines(C.GoString(stack)) {
		function, rest, _ := strings.Cut(line, "\t")
		file, digits, _ := strings.Cut(rest, "\t")
		number, _ := strconv.Atoi(strings.TrimSpace(digits)) // or zero
		s.Stack = append(s.Stack, site.Frame{Function: function, File: file, Line: number})
	}
	for _, p := range unsafe.Slice(places, count) {
		s.Stack = append(s.Stack, site.Frame{Module: pathOfModule(C.GoString(p.module)), Address: uint64(p.address)})
	}
	return C.uint32_t(site.Store(pe.Job(), s))
}

// pathOfModule returns one that another process can open, unless the file has been removed.
func pathOfModule(name string) string {
	path, err := filepath.Abs(name)
	if name == "" {
		path, err = os.Executable()
	}
	if err != nil {
		return name
	}
	return path
}

//export goNewBook
func goNewBook(book **C.struct_book) C.uintptr_t {
	s := process.Recorders.Profile.NewBook()
	if s == nil {
		return 0
	}
	*book = (*C.struct_book)(unsafe.Pointer(s.Book))
	return C.uintptr_t(cgo.NewHandle(s))
}

//export goTallyOf
func goTallyOf(book C.uintptr_t, id C.uint32_t) *C.struct_tally {
	return (*C.struct_tally)(unsafe.Pointer(cgo.Handle(book).Value().(*tally.OpenBook).TallyOf(site.ID(id))))
}

//export goNewTrack
func goNewTrack() *C.struct_track {
	track, _ := process.Recorders.Trace.NewTrack()
	return (*C.struct_track)(unsafe.Pointer(track))
}

//export goMakeRoom
func goMakeRoom(track *C.struct_track) C.bool {
	process.Recorders.Trace.MakeRoom((*trace.Track)(unsafe.Pointer(track)))
	return C.bool(!process.Recorders.Trace.HasStopped())
}

//export goFlushFiles
func goFlushFiles() { process.Recorders.Leave() }

func describeRecorders(info *C.struct_job_info) {
	r := process.Recorders
	if r.Trace != nil {
		info.missed_events = (*C.uint64_t)(unsafe.Pointer(&r.Trace.Missed))
	}
	if r.Profile != nil {
		info.missed_counts = (*C.uint64_t)(unsafe.Pointer(&r.Profile.Missed))
	}
	if r.Ledger != nil {
		info.moving = (*C.uint64_t)(unsafe.Pointer(&r.Ledger.Moved))
	}
}
