// Package native loads and starts a fabric's C library, so that the program does not notice it.
package native

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
extern char **environ;
*/
import "C"

import (
	"errors"
	"runtime"
	"slices"
	"strings"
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

// IsLoaded reports whether the process has a library already.
func IsLoaded(name string) bool { return C.dlopen(cString(name), C.RTLD_LAZY|C.RTLD_NOLOAD) != nil }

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

// KeepingHandlers is like WithoutSignals, and then puts back the signal handlers that f has changed.
func KeepingHandlers(f func()) {
	WithoutSignals(func() {
		before := make([]C.struct_sigaction, C.NSIG)
		for signal := range before {
			C.sigaction(C.int(signal), nil, &before[signal])
		}
		f()
		for signal := range before {
			var now C.struct_sigaction
			C.sigaction(C.int(signal), nil, &now)
			if handler(&now) != handler(&before[signal]) {
				C.sigaction(C.int(signal), &before[signal], nil)
			}
		}
	})
}

// handler reads the union with which the structure starts.
func handler(action *C.struct_sigaction) uintptr { return *(*uintptr)(unsafe.Pointer(action)) }

// Variables returns the names in C's environment.
func Variables() (names []string) {
	for p := C.environ; p != nil && *p != nil; p = (**C.char)(unsafe.Add(unsafe.Pointer(p), unsafe.Sizeof(*p))) {
		name, _, _ := strings.Cut(C.GoString(*p), "=")
		names = append(names, name)
	}
	return names
}

// KeepingEnvironment calls f, and then removes the variables that it has added.
func KeepingEnvironment(f func()) {
	before := Variables()
	f()
	for _, name := range Variables() {
		if !slices.Contains(before, name) {
			C.unsetenv(cString(name))
		}
	}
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

// WithVariable calls f with a variable set, whatever the user has set it to.
func WithVariable(name, value string, f func()) {
	if before, ok := Getenv(name); ok {
		defer C.setenv(cString(name), cString(before), 1)
	} else {
		defer C.unsetenv(cString(name))
	}
	C.setenv(cString(name), cString(value), 1)
	f()
}

// New returns a zero T in C's memory, to which a library may keep pointers.
func New[T any]() *T {
	var zero T
	p := C.malloc(C.size_t(unsafe.Sizeof(zero)))
	clear(unsafe.Slice((*byte)(p), unsafe.Sizeof(zero)))
	return (*T)(p)
}
