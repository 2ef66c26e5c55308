package main

import (
	"fmt"
	"os"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// misuse makes the named mistake in a job of up to three PEs.
func misuse(pe *shmem.PE) {
	name, me, world := os.Args[2], pe.Rank(), pe.World()
	a, b := must.Get(shmem.Alloc[int](pe, 8)), must.Get(shmem.Alloc[int](pe, 8))
	lock := must.Get(shmem.NewLock(pe))
	team := must.Get(world.SplitStrided(0, 1, min(2, pe.Size())))
	old, odd := a.On(0), me%2
	fmt.Print("unfinished line of PE ", me)
	pe.Barrier()

	// PE 1 makes these by itself.
	if mistake, ok := map[string]func(){
		"rank":          func() { a.On(3) },
		"negative rank": func() { a.On(-1) },
		"index":         func() { old.Set(8, 1) },
		"atomic index":  func() { shmem.FetchAdd(old, -1, 1) },
		"wait index":    func() { shmem.WaitUntil(a, 8, shmem.EQ, 0) },
		"put range":     func() { old.Put(6, make([]int, 4)) },
		"get range":     func() { old.Get(0, make([]int, 9)) },
		"stride":        func() { old.PutStrided(0, 4, make([]int, 3), 1, 3) },
		"unlock":        lock.Unlock,
		"deferred cleanup": func() {
			defer pe.Finalize()
			defer team.Destroy()
			defer lock.Free()
			defer a.Free()
			old.At(8)
		},
	}[name]; ok {
		if me == 1 {
			mistake()
		}
		pe.Barrier()
		return
	}
	map[string]func(){
		"double free":         func() { a.Free(); a.Free() },
		"array after free":    func() { a.Free(); a.Local() },
		"remote after free":   func() { a.Free(); old.Set(0, 1) },
		"remote after reuse":  func() { a.Free(); must.Get(shmem.Alloc[int](pe, 8)); old.At(0) },
		"remote after resize": func() { must.Do(a.Resize(9)); shmem.Add(old, 0, 1) },
		"after finalize":      func() { pe.Finalize(); old.At(0) },
		"alloc sizes":         func() { must.Get(shmem.Alloc[int64](pe, 8+8*odd)) },
		"resize sizes":        func() { must.Do(a.Resize(8 + 8*odd)) },
		"free arrays":         []func(){a.Free, b.Free}[odd],
		"calls":               []func(){pe.Barrier, func() { shmem.Collect(world, a.Local()) }}[odd],
		"lengths":             func() { shmem.Reduce(world, shmem.OpSum, a.Local(), b.Local()[:1+odd]) },
		"roots":               func() { shmem.Broadcast(world, odd, a.Local(), a.Local()) },
		"operations":          func() { shmem.ReduceValue(world, []shmem.Op{shmem.OpSum, shmem.OpMax}[odd], 1) },
		"two goroutines": func() {
			if me == 1 {
				causes := make(chan any)
				for range 2 {
					go func() {
						defer func() { causes <- recover() }()
						pe.Barrier()
					}()
				}
				panic(<-causes)
			}
			shmem.WaitUntil(a, 0, shmem.EQ, 1)
		},
	}[name]()
}
