// Package native loads and starts a fabric's C library, so that the program does not notice it.
package native

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
*/
import "C"

import (
	"errors"
	"runtime"
	"sync"
	"unsafe"
)

// Starting is held while a library is loaded or started, which may change the environment.
var Starting sync.Mutex

// cString returns s in Go's memory, for a call that does not keep it.
func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(&append([]byte(s), 0)[0])) }

// Load opens a library for good, and passes it to bind. That looks its functions up, and returns the name of one that is missing.
func Load(name string, bind func(library unsafe.Pointer) (missing string)) (err error) {
	WithoutSignals(func() {
		if library := C.dlopen(cString(name), C.RTLD_NOW|C.RTLD_LOCAL); library == nil {
			err = errors.New(C.GoString(C.dlerror()))
		} else if missing := bind(library); missing != "" {
			err = errors.New(name + " is too old, as it lacks " + missing)
		}
	})
	return err
}

// WithoutSignals calls f with signals blocked. A thread that f starts inherits that, and so takes none of the program's.
func WithoutSignals(f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before C.sigset_t
	C.sigfillset(&all)
	C.pthread_sigmask(C.SIG_SETMASK, &all, &before)
	defer C.pthread_sigmask(C.SIG_SETMASK, &before, nil)
	f()
}

// Getenv reads C's environment, which a C program may have changed since Go copied it.
func Getenv(name string) (value string, ok bool) {
	p := C.getenv(cString(name))
	return C.GoString(p), p != nil
}

// WithDefaults calls f with those of the variables set that the user has not set.
func WithDefaults(variables map[string]string, f func()) {
	for name, value := range variables {
		if _, ok := Getenv(name); !ok {
			C.setenv(cString(name), cString(value), 0)
			defer C.unsetenv(cString(name))
		}
	}
	f()
}

// New returns a zero T in C's memory, to which a library may keep pointers.
func New[T any]() *T {
	var zero T
	p := C.malloc(C.size_t(unsafe.Sizeof(zero)))
	clear(unsafe.Slice((*byte)(p), unsafe.Sizeof(zero)))
	return (*T)(p)
}
