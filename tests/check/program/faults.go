package main

import "github.com/farside/farside/shmem"

var faults = map[string]func(*shmem.PE, *shmem.Array[int]){
	"Broadcast": func(pe *shmem.PE, a *shmem.Array[int]) {
		if pe.Rank() == 1 {
			a.On(1).Put(0, make([]int, 2))
			pe.Quiet()
		}
		shmem.Broadcast(pe.World(), 0, make([]int, 1), []int{1})
		if pe.Rank() == 0 {
			a.On(1).At(0)
		}
	},
	"CollectInto": func(pe *shmem.PE, a *shmem.Array[int]) {
		a.On(1-pe.Rank()).Set(1, 1)
		shmem.CollectInto(pe.World(), a.Local(), []int{1})
	},
	"AllToAllStrided": func(pe *shmem.PE, a *shmem.Array[int]) {
		a.On(1-pe.Rank()).Set(2, 1)
		shmem.AllToAllStrided(pe.World(), a.Local(), 2, make([]int, 2), 1, 1)
	},
	"Exchange": func(pe *shmem.PE, a *shmem.Array[int]) {
		a.On(1-pe.Rank()).Set(1, 1)
		shmem.Exchange(pe.World(), [][]int{nil, a.Local()})
	},
	"StartReduce": func(pe *shmem.PE, a *shmem.Array[int]) {
		request := shmem.StartReduce(pe.World(), shmem.OpSum, a.Local(), make([]int, 8))
		pe.Barrier()
		a.On(1 - pe.Rank()).At(0)
		pe.Barrier()
		request.Wait()
	},
	"Set": func(pe *shmem.PE, a *shmem.Array[int]) {
		request := shmem.StartBarrier(pe.World())
		a.On(1-pe.Rank()).Set(0, 1) // too late for that barrier
		request.Wait()
		a.On(pe.Rank()).At(0)
	},
	"Put": func(pe *shmem.PE, a *shmem.Array[int]) {
		other := a.On(1 - pe.Rank())
		other.Put(0, make([]int, 2))
		request := shmem.StartBarrier(pe.World())
		other.Get(0, make([]int, 2)) // too early for that barrier
		request.Wait()
	},
	"StorePlain": func(_ *shmem.PE, a *shmem.Array[int]) { shmem.StorePlain(a.On(0), 0, 1) },
	"Free": func(pe *shmem.PE, a *shmem.Array[int]) {
		a.OnContext(pe.NewContext(), 1-pe.Rank()).Set(0, 1)
		a.Free()
	},
	"GetNBI": func(pe *shmem.PE, a *shmem.Array[int]) {
		for range 5000 { // more than are kept
			a.On(0).GetNBI(0, make([]int, 2))
			pe.QuietOn(0)
		}
		buffer := make([]int, 2)
		a.On(0).GetNBI(0, buffer)
		a.On(pe.Rank()).Put(4, buffer)
	},
}
