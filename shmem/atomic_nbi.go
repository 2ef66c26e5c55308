package shmem

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
)

// LoadNBI is [Load] without the wait: *result is set by the next Quiet or Barrier.
//
// OpenSHMEM: shmem_atomic_fetch_nbi.
func LoadNBI[T Word](r Remote[T], i int, result *T) {
	fetchLater(r, "LoadNBI", i, core.AtomicLoad, 0, 0, result)
}

// SwapNBI is [Swap] with its result as in [LoadNBI].
//
// OpenSHMEM: shmem_atomic_swap_nbi.
func SwapNBI[T Word](r Remote[T], i int, v T, old *T) {
	fetchLater(r, "SwapNBI", i, core.AtomicSwap, v, 0, old)
}

// CompareSwapNBI is [CompareSwap] with its result as in [LoadNBI].
//
// OpenSHMEM: shmem_atomic_compare_swap_nbi.
func CompareSwapNBI[T Integer](r Remote[T], i int, expected, v T, old *T) {
	fetchLater(r, "CompareSwapNBI", i, core.AtomicCompareSwap, v, expected, old)
}

// FetchAddNBI is [FetchAdd] with its result as in [LoadNBI].
//
// OpenSHMEM: shmem_atomic_fetch_add_nbi.
func FetchAddNBI[T Numeric](r Remote[T], i int, v T, old *T) {
	fetchLater(r, "FetchAddNBI", i, addOp[T](), v, 0, old)
}

// FetchIncNBI is [FetchInc] with its result as in [LoadNBI].
//
// OpenSHMEM: shmem_atomic_fetch_inc_nbi.
func FetchIncNBI[T Integer](r Remote[T], i int, old *T) {
	fetchLater(r, "FetchIncNBI", i, core.AtomicAdd, 1, 0, old)
}

// FetchAndNBI is [FetchAnd] with its result as in [LoadNBI].
//
// OpenSHMEM: shmem_atomic_fetch_and_nbi.
func FetchAndNBI[T Integer](r Remote[T], i int, v T, old *T) {
	fetchLater(r, "FetchAndNBI", i, core.AtomicAnd, v, 0, old)
}

// FetchOrNBI is [FetchOr] with its result as in [LoadNBI].
//
// OpenSHMEM: shmem_atomic_fetch_or_nbi.
func FetchOrNBI[T Integer](r Remote[T], i int, v T, old *T) {
	fetchLater(r, "FetchOrNBI", i, core.AtomicOr, v, 0, old)
}

// FetchXorNBI is [FetchXor] with its result as in [LoadNBI].
//
// OpenSHMEM: shmem_atomic_fetch_xor_nbi.
func FetchXorNBI[T Integer](r Remote[T], i int, v T, old *T) {
	fetchLater(r, "FetchXorNBI", i, core.AtomicXor, v, 0, old)
}

func fetchLater[T Numeric](r Remote[T], call string, i int, op core.AtomicOp, v, expected T, old *T) {
	if old != nil && post(r, i, op, v, expected, mem.BytesOf(old)) {
		r.posted(event.Atomic, call, uintptr(mem.SizeOf[T]()))
		return
	}
	r.checkIndex(call, i)
	if old == nil {
		panic(r.block.PE.Faultf(call, "the place for the result is nil"))
	}
	send(r, call, i, op, v, expected, mem.BytesOf(old), core.NonBlocking)
}
