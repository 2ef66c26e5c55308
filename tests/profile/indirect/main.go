// Indirect makes calls through the compiler's wrappers and from a handler, at the lines that its comments name.
package main

import (
	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

//go:noinline
func call(f func()) {
	f() // call
}

//go:noinline
func inner(f func()) {
	call(f) // inner
}

//go:noinline
func outer(f func()) {
	inner(f) // outer
}

func main() { shmem.Main(run) }

func run(pe *shmem.PE) error {
	data, err := shmem.Alloc[int64](pe, 1)
	if err != nil {
		return err
	}
	for range 100 {
		outer(pe.Quiet) // first quiet
	}
	for range 200 {
		outer(pe.Quiet) // second quiet
	}
	for range 3 {
		outer(pe.Barrier) // first barrier
	}
	for range 4 {
		outer(pe.Barrier) // second barrier
	}
	box, err := dist.NewMailbox(pe, func(_ int, counts []int) {
		for range counts[0] {
			data.On(pe.Rank()).Set(0, 1) // handler
		}
	})
	if err != nil {
		return err
	}
	box.Send(pe.Rank(), 500)
	dist.Wait(pe) // first wait
	box.Send(pe.Rank(), 600)
	dist.Wait(pe) // second wait
	return nil
}
