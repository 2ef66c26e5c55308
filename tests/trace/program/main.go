// Program makes traffic that the tests know. Its first argument picks which.
package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	_ "github.com/farside/farside/tests/trace/program/early"
	"github.com/farside/farside/upc"
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		a, next := must.Get(shmem.Alloc[int64](pe, 100)), (pe.Rank()+1)%pe.Size()
		switch os.Args[1] {
		case "shmem":
			useShmem(pe, a, next)
		case "upc":
			useUPC(pe, next)
		case "flood": // from so many goroutines, so many calls each
			var all sync.WaitGroup
			calls, start := must.Get(strconv.Atoi(os.Args[3])), time.Now()
			for i := range must.Get(strconv.Atoi(os.Args[2])) {
				all.Go(func() {
					for range calls {
						a.On(next).Set(i, 1)
					}
				})
			}
			all.Wait()
			fmt.Printf("%.1f ns\n", float64(time.Since(start))/float64(calls))
		case "count":
			return count(pe, a)
		case "killed":
			a.On(next).Set(0, 1)
			_, _ = shmem.WaitUntilContext(killer{context.Background()}, a, 1, shmem.EQ, 1)
		case "pause":
			switch os.Args[2] {
			case "after an inner Finalize":
				must.Get(shmem.Init()).Finalize()
			case "after starting again":
				pe.Finalize()
				must.Get(shmem.Init())
			}
			fmt.Println("paused")
			time.Sleep(time.Hour)
		case "mismatch":
			shmem.Reduce(pe.World(), shmem.OpSum, a.Local(), a.Local()[:1+pe.Rank()])
		}
		return nil
	})
}

// count makes many times the calls that a small trace and a track hold, and checks that none is lost.
func count(pe *shmem.PE, a *shmem.Array[int64]) error {
	const calls = 150000
	for i := range calls {
		shmem.Inc(a.On(i%pe.Size()), 0)
	}
	pe.Barrier()
	if got := a.Local()[0]; got != calls {
		return fmt.Errorf("counted %d", got)
	}
	if pe.Rank() == 0 {
		fmt.Println("counted")
	}
	return nil
}

// A killer is a context that kills the process when a wait looks at it.
type killer struct{ context.Context }

func (killer) Err() error { return syscall.Kill(os.Getpid(), syscall.SIGKILL) }

func useShmem(pe *shmem.PE, a *shmem.Array[int64], next int) {
	flags, floats, lock := must.Get(shmem.Alloc[uint64](pe, 1)), must.Get(shmem.Alloc[float32](pe, 1)), must.Get(shmem.NewLock(pe))
	r, buffer := a.On(next), make([]int64, 10)
	for range 3 {
		r.Set(0, r.At(1))
	}
	r.Put(10, buffer)
	r.Get(10, buffer[:5])
	r.PutStrided(20, 2, buffer, 1, 4)
	r.GetBlocks(20, 3, buffer, 2, 2, 3)
	r.GetNBI(30, buffer[:2])
	pe.Quiet()
	pe.Fence()
	r.PutSignal(40, buffer[:3], flags, 0, shmem.SignalAdd, 1)
	shmem.WaitUntil(flags, 0, shmem.EQ, 1)
	shmem.TestAny(flags, nil, shmem.EQ, 1)
	shmem.FetchAdd(r, 50, 1)
	shmem.StoreRelease(r, 51, 1)
	shmem.FetchAddVolatile(floats.On(next), 0, 0.5)
	lock.Lock()
	shmem.Xor(r, 53, 1)
	lock.Unlock()
	pe.Barrier()
	backwards := must.Get(pe.World().SplitStrided(pe.Size()-1, -1, pe.Size()))
	shmem.Inc(a.OnTeam(backwards, pe.Size()-1-next), 52)
	shmem.Reduce(backwards, shmem.OpSum, buffer, buffer)
	backwards.Destroy()
	a.Free()
}

func useUPC(pe *shmem.PE, next int) {
	a, d := must.Get(upc.Alloc[float64](pe, 4*pe.Size(), 4)), must.Get(upc.NewDomain[float64](pe, upc.Add|upc.Max))
	a.Set(4*next, a.At(4*next+1))
	a.Put(4*next, make([]float64, 3))
	a.Get(0, make([]float64, a.Len()))
	upc.Copy(a.Pointer(4*pe.Rank()+2), a.Pointer(4*next), 1)
	upc.Copy(a.Pointer(4*next), a.Pointer(4*pe.Rank()+1), 2)
	r, i := a.Locate(4*next + 3)
	d.Relaxed(upc.Add, r, i, 1)
	d.Strict(upc.Max, r, i, 2)
	d.RelaxedAt(upc.Add, a.Pointer(4*next+3), 1)
	upc.Reduce(upc.Add, a.Pointer(0), a.Len())
	a.Free()
}
