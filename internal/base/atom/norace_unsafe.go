//go:build !race

package atom

import "unsafe"

func raceRelease(p unsafe.Pointer) unsafe.Pointer { return p }

func raceAcquire(_ unsafe.Pointer, result uint64) uint64 { return result }
