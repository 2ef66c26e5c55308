//go:build race

package mem

import (
	"runtime"
	"unsafe"
)

// Race says whether the race detector is built in. It sees only Go's own
// memory, so synchronisation through a File has to be spelled out to it.
const Race = true

// RaceRelease tells the race detector that what this goroutine did so far
// happens before any later RaceAcquire of the same token.
func RaceRelease(token *uint64) { runtime.RaceReleaseMerge(unsafe.Pointer(token)) }

// RaceAcquire is the other half of RaceRelease.
func RaceAcquire(token *uint64) { runtime.RaceAcquire(unsafe.Pointer(token)) }
