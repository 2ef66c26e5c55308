// Started makes one small and one large request.
package main

import "github.com/farside/farside/shmem"

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		v := make([]int, 10_000)
		barrier, sum := shmem.StartBarrier(pe.World()), shmem.StartReduce(pe.World(), shmem.OpSum, v, v)
		pe.Barrier()
		sum.Wait()
		barrier.Test()
		return nil
	})
}
