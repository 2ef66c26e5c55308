//go:build race

package atom

import (
	"runtime"
	"unsafe"
)

func raceRelease(p unsafe.Pointer) unsafe.Pointer {
	runtime.RaceReleaseMerge(p)
	return p
}

func raceAcquire(p unsafe.Pointer, result uint64) uint64 {
	runtime.RaceAcquire(p)
	return result
}
