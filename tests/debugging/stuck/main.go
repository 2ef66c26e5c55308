// Stuck hangs in another way on each of its eight PEs, once it has printed their pids.
package main

import (
	"fmt"
	"os"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		a, lock := must.Get(shmem.Alloc[int32](pe, 3)), must.Get(shmem.NewLock(pe))
		odd := must.Get(pe.World().SplitStrided(7, -2, 4))
		copy(a.Local(), []int32{5, -1, -2})
		if pe.Rank() == 7 {
			lock.Lock()
		}
		pe.Barrier()
		fmt.Println(pe.Rank(), os.Getpid())
		switch pe.Rank() {
		case 0:
			go func() { shmem.WaitUntil(a, 1, shmem.GT, 0) }()
			shmem.WaitUntilAll(a, nil, shmem.EQ, 5)
		case 1, 3:
			odd.Sync()
		case 2:
			lock.Lock()
		case 4:
			for !shmem.Test(a, 0, shmem.NE, 5) {
				time.Sleep(10 * time.Millisecond)
			}
		case 5:
			for !lock.TryLock() {
				time.Sleep(10 * time.Millisecond)
			}
		case 6:
			pe.Barrier()
		}
		time.Sleep(time.Hour)
		return nil
	})
}
