package main

import (
	"slices"

	"github.com/farside/farside/shmem"
)

// besideBlocking marks a row whose other side runs on all PEs too.
const besideBlocking = "blocking call"

// An item is one call on one PE.
var requestRows = []row{
	{"start reduce, 8 B", besideBlocking, 40_000, reductions(1)},
	{"start reduce, 1 kB", besideBlocking, 20_000, reductions(128)},
	{"start reduce, 64 kB", besideBlocking, 2000, reductions(8 << 10)},
	{"start reduce, 8 MB", besideBlocking, 20, reductions(1 << 20)},
	{"start barrier", besideBlocking, 40_000, func(pe *shmem.PE, items int) (started, blocking func() int) {
		none := []int{0}
		return repeat(pe, items, none, func() { shmem.StartBarrier(pe.World()).Wait() }), repeat(pe, items, none, pe.Barrier)
	}},
}

func reductions(n int) func(*shmem.PE, int) (started, blocking func() int) {
	return func(pe *shmem.PE, items int) (started, blocking func() int) {
		dst, src := make([]int, n), slices.Repeat([]int{pe.Rank() + 1}, n)
		return repeat(pe, items, dst, func() { shmem.StartReduce(pe.World(), shmem.OpSum, dst, src).Wait() }),
			repeat(pe, items, dst, func() { shmem.Reduce(pe.World(), shmem.OpSum, dst, src) })
	}
}

// repeat returns a side that makes the PE's share of the calls, and adds up their last results.
func repeat(pe *shmem.PE, items int, results []int, call func()) func() int {
	return func() (sum int) {
		for range max(items/pe.Size(), 1) {
			results[len(results)-1] = 0
			call()
			sum += results[len(results)-1]
		}
		return sum
	}
}
