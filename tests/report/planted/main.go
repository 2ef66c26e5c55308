// Planted has PE 1 late for one barrier, and one line that makes nearly all the calls.
package main

import (
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		next := must.Get(shmem.Alloc[int64](pe, 1)).On((pe.Rank() + 1) % pe.Size())
		for range 2 {
			for range 2000 {
				shmem.Inc(next, 0) // hot
			}
			pe.Barrier()
			if pe.Rank() == 1 {
				time.Sleep(250 * time.Millisecond)
			}
			pe.Barrier() // late
		}
		return nil
	})
}
