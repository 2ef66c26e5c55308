package atom

import "unsafe"

// Operations on 1 or 2 bytes, which sync/atomic lacks. They use instructions of
// that width, and so never touch a neighbour. Results are extended with zeros.
// The race detector cannot see into assembly, and is told what each one orders.

func loadNarrow(p unsafe.Pointer, size uintptr) uint64 { return raceAcquire(p, asmLoad(p, size)) }

func storeNarrow(p unsafe.Pointer, size uintptr, v uint64) { asmStore(raceRelease(p), size, v) }

func swapNarrow(p unsafe.Pointer, size uintptr, v uint64) uint64 {
	return raceAcquire(p, asmSwap(raceRelease(p), size, v))
}

func addNarrow(p unsafe.Pointer, size uintptr, v uint64) uint64 {
	return raceAcquire(p, asmAdd(raceRelease(p), size, v))
}

func exchangeNarrow(p unsafe.Pointer, size uintptr, expected, v uint64) uint64 {
	return raceAcquire(p, asmExchange(raceRelease(p), size, expected, v))
}

//go:noescape
func asmLoad(p unsafe.Pointer, size uintptr) uint64

//go:noescape
func asmStore(p unsafe.Pointer, size uintptr, v uint64)

//go:noescape
func asmSwap(p unsafe.Pointer, size uintptr, v uint64) uint64

//go:noescape
func asmAdd(p unsafe.Pointer, size uintptr, v uint64) uint64

//go:noescape
func asmExchange(p unsafe.Pointer, size uintptr, expected, v uint64) uint64
