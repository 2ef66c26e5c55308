package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// faultyCall prints the line of the call that it then misuses.
//
//go:noinline
func faultyCall(r shmem.Remote[int], call string, i int) {
	_, _, line, _ := runtime.Caller(0)
	at := func(offset int, name string) bool {
		if name == call {
			fmt.Print(line + offset)
		}
		return name == call
	}
	switch {
	case at(9, "Set"):
		r.Set(i, 1)
	case at(11, "At"):
		_ = r.At(i)
	case at(13, "Put"):
		r.Put(i, []int{1})
	case at(15, "Get"):
		r.Get(i, []int{1})
	case at(17, "Add"):
		shmem.Add(r, i, 1)
	case at(19, "Load"):
		_ = shmem.Load(r, i)
	case at(21, "FetchAdd"):
		_ = shmem.FetchAdd(r, i, 1)
	}
}

func faultyLine() {
	misuse := func(pe *shmem.PE) {
		r := must.Get(shmem.Alloc[int](pe, 4)).On(0)
		if pe.Rank() == 0 {
			return
		}
		call := func() { faultyCall(r, os.Args[2], 4) }
		switch os.Args[3] {
		case "go":
			go call()
			select {}
		case "WaitGroup":
			var group sync.WaitGroup
			group.Go(call)
			group.Wait()
		default:
			call()
		}
	}
	if os.Args[3] != "Init" {
		run(misuse)
		return
	}
	pe := must.Get(shmem.Init())
	defer pe.Finalize()
	misuse(pe)
}
