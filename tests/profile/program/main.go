// Program makes calls that the tests know, at the lines that its comments name.
package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/farside/farside/shmem"
)

func send(to shmem.Remote[int64], value int) {
	to.Set(1000+min(max(value, -1), 0), int64(value)) // put
}

func add(counter shmem.Remote[int64]) {
	for range 1000 {
		shmem.Add(counter, 1001, 1) // add
	}
}

func descend(pe *shmem.PE, depth int) {
	pe.Fence() // deep
	if depth > 1 {
		descend(pe, depth-1)
	}
}

func main() { shmem.Main(run) }

func run(pe *shmem.PE) error {
	data, err := shmem.Alloc[int64](pe, 1024)
	if err != nil {
		return err
	}
	next := data.On((pe.Rank() + 1) % pe.Size())
	for i := range 20000 {
		send(next, i) // always
		if i%2 == 1 {
			send(next, -i) // odd
		}
		pe.Fence()
	}
	var threads sync.WaitGroup
	for range 3 {
		threads.Go(func() { add(data.On(0)) })
	}
	threads.Wait()
	for range 10 {
		next.Get(0, make([]int64, 512)) // get
	}
	descend(pe, 9000)
	shmem.ReduceValue(pe.World(), shmem.OpSum, int64(1)) // sum
	nap := 300 * time.Millisecond
	if len(os.Args) > 1 {
		fmt.Printf("PE %d is process %d\n", pe.Rank(), os.Getpid())
		nap = time.Minute
	}
	if pe.Rank() == 1 {
		time.Sleep(nap)
	}
	pe.Barrier() // late
	return nil
}
