package main

import (
	"github.com/farside/farside/halo"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// skipExchange has PE 2 leave out the exchange that its neighbour waits in.
func skipExchange(pe *shmem.PE) {
	grid := must.Get(halo.NewGrid[int](pe, []int{9}, 1))
	if pe.Rank() < 2 {
		grid.Exchange()
	}
	pe.Barrier()
}
