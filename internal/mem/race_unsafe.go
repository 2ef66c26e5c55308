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
func RaceRelease[T any](token *T) { runtime.RaceReleaseMerge(unsafe.Pointer(token)) }

// RaceAcquire is the other half of RaceRelease.
func RaceAcquire[T any](token *T) { runtime.RaceAcquire(unsafe.Pointer(token)) }

// RaceRead has the race detector count b as read, here and now.
func RaceRead(b []byte) { runtime.RaceReadRange(Pointer(b), len(b)) }

// RaceWrite has the race detector count b as written, here and now.
func RaceWrite(b []byte) { runtime.RaceWriteRange(Pointer(b), len(b)) }

// RaceUnordered calls f, whose atomics the race detector takes to order nothing.
func RaceUnordered(f func()) {
	runtime.RaceDisable()
	defer runtime.RaceEnable()
	f()
}

// RaceAside returns f's result. The caller does not come to follow the goroutines that f synchronises with.
func RaceAside[T any](f func() T) (result T) {
	done := make(chan T, 1)
	go func() { done <- f() }()
	RaceUnordered(func() { result = <-done })
	return result
}

// RaceUnseenCopy is copy, for an access that the race detector has been told of already. It tears no word.
//
//go:norace
//go:nocheckptr
func RaceUnseenCopy(dst, src []byte) {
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
