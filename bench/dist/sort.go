package main

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

// sorting has each side copy its input, and check a sample of the result.
func sorting[T cmp.Ordered](item func(r *rand.Rand, i int) T) func(*shmem.PE, int) (spread, plain func() int) {
	return func(pe *shmem.PE, items int) (spread, plain func() int) {
		all, scratch := generate(items, item), make([]T, items)
		lengthIfSorted := func(s []T) int {
			for i := 0; i+1000 < len(s); i += 1000 {
				if s[i] > s[i+1000] {
					return -1
				}
			}
			return len(s)
		}
		return func() int {
				return lengthIfSorted(dist.Sort(pe.World(), append(scratch[:0], shareOf(pe, all)...)))
			}, func() int {
				copy(scratch, all)
				slices.Sort(scratch)
				return lengthIfSorted(scratch)
			}
	}
}

var sortRows = []row{
	{"sort/integers", "slices.Sort", 1e7, sorting(func(r *rand.Rand, _ int) uint64 { return r.Uint64() })},
	{"sort/sorted", "slices.Sort", 1e7, sorting(func(_ *rand.Rand, i int) int { return i })},
	{"sort/reversed", "slices.Sort", 1e7, sorting(func(_ *rand.Rand, i int) int { return -i })},
	{"sort/floats", "slices.Sort", 4e6, sorting(func(r *rand.Rand, _ int) float64 { return r.NormFloat64() })},
	{"sort/strings", "slices.Sort", 1e6, sorting(func(r *rand.Rand, _ int) string { return strconv.Itoa(r.Int()) })},
}
