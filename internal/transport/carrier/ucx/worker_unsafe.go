package ucx

/*
#cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter
#cgo LDFLAGS: -ldl
#cgo noescape fs_ucx_send
#cgo nocallback fs_ucx_send
#include <stdlib.h>
#include "worker.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/farside/farside/internal/base/sys"
)

// A worker and its endpoints live in C's memory, as UCX keeps pointers to them. Calls on them must not overlap.
type (
	worker   struct{ c *C.fs_ucx_worker }
	endpoint struct{ c *C.fs_ucx_endpoint }
)

func allocate[T any]() *T {
	var zero T
	p := (*T)(C.malloc(C.size_t(unsafe.Sizeof(zero))))
	clear(unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(zero)))
	return p
}

func statusError(status C.ucs_status_t) error {
	if status == C.UCS_OK {
		return nil
	}
	return fmt.Errorf("UCX: %s", C.GoString(C.fs_ucx_describe(status)))
}

// cString returns s in Go's memory, for a call that does not keep it.
func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(&append([]byte(s), 0)[0])) }

// getenv reads C's environment, which a C program may have changed since Go copied it.
func getenv(name string) (value string, ok bool) {
	p := C.getenv(cString(name))
	return C.GoString(p), p != nil
}

// withDefaults calls f with those of the variables set that the user has not set.
func withDefaults(variables map[string]string, f func()) {
	for name, value := range variables {
		if _, ok := getenv(name); !ok {
			C.setenv(cString(name), cString(value), 0)
			defer C.unsetenv(cString(name))
		}
	}
	f()
}

func loadLibrary(name string) error {
	var text [512]C.char
	if !C.fs_ucx_load(cString(name), &text[0], C.size_t(len(text))) {
		return errors.New("cannot load UCX: " + C.GoString(&text[0]))
	}
	return nil
}

func startWorker() (worker, error) {
	w := worker{allocate[C.fs_ucx_worker]()}
	if err := statusError(C.fs_ucx_start(w.c)); err != nil {
		w.stop()
		return worker{}, fmt.Errorf("cannot start %w", err)
	}
	return w, nil
}

func (w worker) stop()      { C.fs_ucx_stop(w.c) }
func (w worker) fd() int    { return int(w.c.fd) }
func (w worker) arm() bool  { return bool(C.fs_ucx_arm(w.c)) }
func (w worker) err() error { return statusError(w.c.status) }

func (w worker) address() []byte {
	return C.GoBytes(unsafe.Pointer(w.c.address), C.int(w.c.address_length))
}

// progress lends each message that has come to accept, and reports whether anything happened.
func (w worker) progress(accept func([]byte)) bool {
	if hasClosedStream.Load() {
		defer sys.HoldClosedStreams()()
	}
	busy := C.fs_ucx_progress(w.c)
	for m := w.c.taken; m != nil; m = m.next {
		accept(unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(m), unsafe.Sizeof(*m))), m.length))
	}
	return bool(busy)
}

func (w worker) connect(address []byte) (endpoint, error) {
	e := endpoint{allocate[C.fs_ucx_endpoint]()}
	if err := statusError(C.fs_ucx_connect(w.c, e.c, unsafe.Pointer(&address[0]))); err != nil {
		e.close()
		return endpoint{}, err
	}
	return e, nil
}

func (e endpoint) pending() int { return int(e.c.pending) }
func (e endpoint) err() error   { return statusError(e.c.status) }

// send copies head and body into one message. A failure shows in err.
func (e endpoint) send(head *[headerSize]byte, body []byte) {
	if hasClosedStream.Load() {
		defer sys.HoldClosedStreams()()
	}
	C.fs_ucx_send(e.c, unsafe.Pointer(head), headerSize, unsafe.Pointer(unsafe.SliceData(body)), C.size_t(len(body)))
}

func (e endpoint) close() {
	if e.c != nil {
		defer sys.HoldClosedStreams()()
		C.fs_ucx_disconnect(e.c)
	}
}
