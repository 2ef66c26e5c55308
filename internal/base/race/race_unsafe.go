//go:build race

package race

import (
	"runtime"
	"unsafe"
)

// Enabled says whether the race detector is built in. It sees only Go's own
// memory, so synchronisation through a File has to be spelled out to it.
const Enabled = true

// Release tells the race detector that what this goroutine did so far
// happens before any later Acquire of the same token.
func Release[T any](token *T) { runtime.RaceReleaseMerge(unsafe.Pointer(token)) }

// Acquire is the other half of Release.
func Acquire[T any](token *T) { runtime.RaceAcquire(unsafe.Pointer(token)) }

// Read has the race detector count b as read, here and now.
func Read(b []byte) { runtime.RaceReadRange(unsafe.Pointer(unsafe.SliceData(b)), len(b)) }

// Write has the race detector count b as written, here and now.
func Write(b []byte) { runtime.RaceWriteRange(unsafe.Pointer(unsafe.SliceData(b)), len(b)) }

// Unordered calls f, whose atomics the race detector takes to order nothing.
func Unordered(f func()) {
	runtime.RaceDisable()
	defer runtime.RaceEnable()
	f()
}

// Aside returns f's result. The caller does not come to follow the goroutines that f synchronises with.
func Aside[T any](f func() T) (result T) {
	done := make(chan T, 1)
	go func() { done <- f() }()
	Unordered(func() { result = <-done })
	return result
}

// UnseenCopy is copy, for an access that the race detector has been told of already. It tears no word.
//
//go:norace
//go:nocheckptr
func UnseenCopy(dst, src []byte) {
	for i, n := 0, min(len(dst), len(src)); i < n; {
		switch to, from := unsafe.Pointer(&dst[i]), unsafe.Pointer(&src[i]); {
		case n-i >= 8:
			*(*uint64)(to), i = *(*uint64)(from), i+8
		case n-i >= 4:
			*(*uint32)(to), i = *(*uint32)(from), i+4
		case n-i >= 2:
			*(*uint16)(to), i = *(*uint16)(from), i+2
		default:
			dst[i], i = src[i], i+1
		}
	}
}
