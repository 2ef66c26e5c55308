package shmem_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/farside/farside/shmem"
)

func typedCalls[T shmem.Number](pe *shmem.PE) map[string]func() {
	world, one, each := pe.World(), make([]T, 1), make([]T, pe.Size())
	large := make([]T, 5000)
	return map[string]func(){
		"Alloc":         func() { _, _ = shmem.Alloc[T](pe, 1) },
		"Broadcast":     func() { shmem.Broadcast(world, 0, large, large) },
		"Gather":        func() { shmem.Gather(world, one[0]) },
		"FixedCollect":  func() { shmem.FixedCollect(world, each, one) },
		"Collect":       func() { shmem.Collect(world, one) },
		"AllToAll":      func() { shmem.AllToAll(world, each, each) },
		"Exchange":      func() { shmem.Exchange(world, make([][]T, pe.Size())) },
		"ReduceValue":   func() { shmem.ReduceValue(world, shmem.OpSum, one[0]) },
		"Reduce":        func() { shmem.Reduce(world, shmem.OpSum, large, large) },
		"ReduceFunc":    func() { shmem.ReduceFunc(world, sum[T], one, one) },
		"ExclusiveScan": func() { shmem.ExclusiveScan(world, shmem.OpSum, one, one) },
	}
}

type metres int64

// wantTypesNamed has the last PE make a call with another type than the others.
func wantTypesNamed(t *testing.T, pe *shmem.PE, call string, usual, odd func(), usualName, oddName, remark string) {
	last := pe.Size() - 1
	mine, theirs, other := usualName, oddName, last
	if pe.Rank() == last {
		usual, mine, theirs, other = odd, oddName, usualName, 0
	}
	equal(t, pe, "panic", faultOf(usual), fmt.Sprintf("shmem: PE %d: %s: element types differ: %s here, %s on PE %d%s", pe.Rank(), call, mine, theirs, other, remark))
}

func TestDifferentTypesAreNamed(t *testing.T) {
	oneSided(t, []int{2, 4, 20}, func(t *testing.T, pe *shmem.PE) {
		usual := typedCalls[int64](pe)
		for _, odd := range []struct {
			name  string
			calls map[string]func()
		}{{"float64", typedCalls[float64](pe)}, {"int32", typedCalls[int32](pe)}, {"shmem_test.metres", typedCalls[metres](pe)}} {
			for _, call := range slices.Sorted(maps.Keys(usual)) {
				wantTypesNamed(t, pe, call, usual[call], odd.calls[call], "int64", odd.name, "")
			}
		}
	})
}

func TestTypesOfOneNameAreToldApart(t *testing.T) {
	run(t, 2, func(pe *shmem.PE) {
		wantTypesNamed(t, pe, "Gather", func() {
			type pair struct{ a, b int32 }
			shmem.Gather(pe.World(), pair{1, 2})
		}, func() {
			type pair struct{ a, b float32 }
			shmem.Gather(pe.World(), pair{1, 2})
		}, "shmem_test.pair", "shmem_test.pair", ", which declares it otherwise")
	})
}

func TestBarrierMeetsQuietAndSync(t *testing.T) {
	oneSided(t, []int{2, 4, 20}, func(t *testing.T, pe *shmem.PE) {
		a := alloc[int](pe, 2)
		for turn := range 2 {
			a.On(next(pe)).Set(turn, 7)
			if pe.Rank()%2 == turn {
				pe.Barrier()
			} else {
				pe.Quiet()
				pe.World().Sync()
			}
			equal(t, pe, "the put", a.Local()[turn], 7)
		}
	})
}
