// Package cshared keeps Go's runtime from disturbing a C program that has loaded it.
// Importing it has the linker send the runtime's calls of three functions of the
// C library to the files here. The importer defines runtime_thread_name in C.
//
// The library must also be linked with the settings in godebug.txt, and then
// edited by ./blocksignals. The README one folder up gives the reasons.
package cshared

// #cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter
// #cgo LDFLAGS: -Wl,--wrap=sigaction -Wl,--wrap=pthread_create -Wl,--wrap=mmap
// #include "refusals.h"
import "C"

// LeaveShortageToGo lets the runtime learn of a refused mapping from now on. See package shortage.
func LeaveShortageToGo() { C.runtime_explains_shortage = true }
