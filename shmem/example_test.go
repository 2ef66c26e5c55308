package shmem_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/shmem"
)

// onPEs stands for shmem.Main in a program started by "farside run -n size".
func onPEs(size int, f func(*shmem.PE) error) {
	if err := inprocess.Run(size, inprocess.Options{}, func(pe *core.PE) error { return f(mem.Cast[shmem.PE](pe)) }); err != nil {
		log.Fatal(err)
	}
}

// Without a launcher, a program is a job of one PE.
func ExampleMain() {
	shmem.Main(func(pe *shmem.PE) error {
		fmt.Println("PE", pe.Rank(), "of", pe.Size())
		return nil
	})
	// Output: PE 0 of 1
}

func ExampleInit() {
	pe, err := shmem.Init()
	if err != nil {
		log.Fatal(err)
	}
	defer pe.Finalize()
	fmt.Println(pe.Initialized())
	// Output: true
}

func ExampleAlloc() {
	onPEs(4, func(pe *shmem.PE) error {
		squares, err := shmem.Alloc[int](pe, pe.Size())
		if err != nil {
			return err
		}
		defer squares.Free()
		squares.On(0).Set(pe.Rank(), pe.Rank()*pe.Rank())
		pe.Barrier()
		if pe.Rank() == 0 {
			fmt.Println(squares.Local())
		}
		return nil
	})
	// Output: [0 1 4 9]
}

func ExampleArray_Resize() {
	onPEs(2, func(pe *shmem.PE) error {
		a, err := shmem.Alloc[int](pe, 2)
		if err != nil {
			return err
		}
		copy(a.Local(), []int{7, 8})
		err = a.Resize(1 << 50) // every PE gets the error, and keeps the array
		tooLarge := errors.Is(err, shmem.ErrNoMemory)
		if err := a.Resize(4); err != nil {
			return err
		}
		if pe.Rank() == 0 {
			fmt.Println(tooLarge, a.Local())
		}
		return nil
	})
	// Output: true [7 8 0 0]
}

func ExampleRemote_Put() {
	onPEs(2, func(pe *shmem.PE) error {
		a, err := shmem.Alloc[byte](pe, 5)
		if err != nil {
			return err
		}
		if pe.Rank() == 0 {
			a.On(1).Put(0, []byte("hello"))
			pe.Quiet()
			tail := make([]byte, 3)
			a.On(1).Get(2, tail)
			fmt.Println(string(tail))
		}
		return nil
	})
	// Output: llo
}

// Each PE writes one column of PE 0's matrix.
func ExampleRemote_PutStrided() {
	onPEs(3, func(pe *shmem.PE) error {
		matrix, err := shmem.Alloc[int](pe, 2*3)
		if err != nil {
			return err
		}
		matrix.On(0).PutStrided(pe.Rank(), 3, []int{10 + pe.Rank(), 20 + pe.Rank()}, 1, 2)
		pe.Barrier()
		if pe.Rank() == 0 {
			fmt.Println(matrix.Slice(0, 3).Local(), matrix.Slice(3, 6).Local())
		}
		return nil
	})
	// Output: [10 11 12] [20 21 22]
}

func ExampleRemote_PutSignal() {
	onPEs(2, func(pe *shmem.PE) error {
		message, err := shmem.Alloc[byte](pe, 64)
		if err != nil {
			return err
		}
		length, err := shmem.Alloc[uint64](pe, 1)
		if err != nil {
			return err
		}
		if pe.Rank() == 0 {
			message.On(1).PutSignal(0, []byte("ready"), length, 0, shmem.SignalSet, 5)
		} else {
			n := shmem.WaitUntil(length, 0, shmem.GT, 0)
			fmt.Println(string(message.Local()[:n]))
		}
		return nil
	})
	// Output: ready
}

func ExampleContext() {
	onPEs(2, func(pe *shmem.PE) error {
		a, err := shmem.Alloc[int](pe, 2)
		if err != nil {
			return err
		}
		copy(a.Local(), []int{pe.Rank(), 5})
		pe.Barrier()
		if pe.Rank() == 0 {
			prefetch := pe.NewContext()
			defer prefetch.Destroy()
			got := make([]int, 2)
			a.OnContext(prefetch, 1).GetNBI(0, got)
			prefetch.Quiet() // waits for this get, and nothing on other contexts
			fmt.Println(got)
		}
		return nil
	})
	// Output: [1 5]
}

// A counter on PE 0 shares out tasks.
func ExampleFetchAdd() {
	onPEs(4, func(pe *shmem.PE) error {
		counter, err := shmem.Alloc[int](pe, 1)
		if err != nil {
			return err
		}
		mine := 0
		for task := shmem.FetchAdd(counter.On(0), 0, 1); task <= 100; task = shmem.FetchAdd(counter.On(0), 0, 1) {
			mine += task
		}
		total := shmem.ReduceValue(pe.World(), shmem.OpSum, mine)
		if pe.Rank() == 0 {
			fmt.Println(total)
		}
		return nil
	})
	// Output: 5050
}

func ExampleField() {
	type page struct{ Size, Hits int64 }
	onPEs(3, func(pe *shmem.PE) error {
		pages, err := shmem.Alloc[page](pe, 2)
		if err != nil {
			return err
		}
		shmem.Inc(shmem.Field(pages.On(0), 1, func(p *page) *int64 { return &p.Hits }), 0)
		pe.Barrier()
		if pe.Rank() == 0 {
			fmt.Printf("%+v\n", pages.Local())
		}
		return nil
	})
	// Output: [{Size:0 Hits:0} {Size:0 Hits:3}]
}

// PE 0 takes the results in whatever order they arrive.
func ExampleWaitUntilAny() {
	onPEs(4, func(pe *shmem.PE) error {
		results, err := shmem.Alloc[int](pe, pe.Size())
		if err != nil {
			return err
		}
		shmem.Store(results.On(0), pe.Rank(), 1<<pe.Rank())
		if pe.Rank() == 0 {
			total, taken := 0, make([]bool, pe.Size())
			for range pe.Size() {
				i := shmem.WaitUntilAny(results, taken, shmem.NE, 0)
				total, taken[i] = total+results.Local()[i], true
			}
			fmt.Println(total)
		}
		return nil
	})
	// Output: 15
}

func ExampleWaitUntilContext() {
	onPEs(1, func(pe *shmem.PE) error {
		flag, err := shmem.Alloc[int](pe, 1)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
		defer cancel()
		_, err = shmem.WaitUntilContext(ctx, flag, 0, shmem.EQ, 1)
		fmt.Println(err)
		return nil
	})
	// Output: context deadline exceeded
}

func ExampleLock() {
	onPEs(4, func(pe *shmem.PE) error {
		balance, err := shmem.Alloc[float64](pe, 1)
		if err != nil {
			return err
		}
		lock, err := shmem.NewLock(pe)
		if err != nil {
			return err
		}
		lock.Lock()
		balance.On(0).Set(0, 2*balance.On(0).At(0)+1)
		lock.Unlock()
		pe.Barrier()
		if pe.Rank() == 0 {
			fmt.Println(balance.Local())
		}
		return nil
	})
	// Output: [15]
}

func ExampleTeam_SplitStrided() {
	onPEs(6, func(pe *shmem.PE) error {
		odd, err := pe.World().SplitStrided(5, -2, 3)
		if odd == nil { // left out, or failed
			return err
		}
		defer odd.Destroy()
		members := shmem.Gather(odd, pe.Rank())
		if odd.Rank() == 0 {
			fmt.Println(members)
		}
		return nil
	})
	// Output: [5 3 1]
}

func ExampleTeam_Split2D() {
	onPEs(6, func(pe *shmem.PE) error {
		row, column, err := pe.World().Split2D(3)
		if err != nil {
			return err
		}
		inRow, inColumn := shmem.Gather(row, pe.Rank()), shmem.Gather(column, pe.Rank())
		if pe.Rank() == 4 {
			fmt.Println(inRow, inColumn)
		}
		return nil
	})
	// Output: [3 4 5] [1 4]
}

func ExampleBroadcast() {
	onPEs(3, func(pe *shmem.PE) error {
		settings := make([]float64, 2)
		if pe.Rank() == 0 {
			settings = []float64{0.5, 100}
		}
		shmem.Broadcast(pe.World(), 0, settings, settings)
		if pe.Rank() == 2 {
			fmt.Println(settings)
		}
		return nil
	})
	// Output: [0.5 100]
}

func ExampleCollect() {
	onPEs(3, func(pe *shmem.PE) error {
		word := []string{"one ", "at a ", "time"}[pe.Rank()]
		all := shmem.Collect(pe.World(), []byte(word))
		if pe.Rank() == 0 {
			fmt.Println(string(all))
		}
		return nil
	})
	// Output: one at a time
}

// Each PE starts with a row of a matrix, and ends with a column.
func ExampleAllToAll() {
	onPEs(3, func(pe *shmem.PE) error {
		line := []int{10 * pe.Rank(), 10*pe.Rank() + 1, 10*pe.Rank() + 2}
		shmem.AllToAll(pe.World(), line, line)
		if pe.Rank() == 1 {
			fmt.Println(line)
		}
		return nil
	})
	// Output: [1 11 21]
}

// Each PE sends its keys to their owners.
func ExampleExchange() {
	onPEs(3, func(pe *shmem.PE) error {
		out := make([][]int, pe.Size())
		for _, key := range [][]int{{3, 4, 9}, {5}, {6, 7}}[pe.Rank()] {
			out[key%pe.Size()] = append(out[key%pe.Size()], key)
		}
		in := shmem.Exchange(pe.World(), out)
		if pe.Rank() == 0 {
			fmt.Println(in)
		}
		return nil
	})
	// Output: [[3 9] [] [6]]
}

func ExampleReduce() {
	onPEs(4, func(pe *shmem.PE) error {
		peaks := []int{pe.Rank(), -pe.Rank()}
		shmem.Reduce(pe.World(), shmem.OpMax, peaks, peaks)
		if pe.Rank() == 0 {
			fmt.Println(peaks)
		}
		return nil
	})
	// Output: [3 0]
}

func ExampleReduceFunc() {
	type bid struct{ Price, Rank int }
	lowest := func(a, b bid) bid {
		if b.Price < a.Price {
			return b
		}
		return a
	}
	onPEs(4, func(pe *shmem.PE) error {
		best := []bid{{[]int{8, 3, 5, 3}[pe.Rank()], pe.Rank()}}
		shmem.ReduceFunc(pe.World(), lowest, best, best)
		if pe.Rank() == 0 {
			fmt.Printf("%+v\n", best[0])
		}
		return nil
	})
	// Output: {Price:3 Rank:1}
}

// Each PE learns where its items start in a list of everyone's.
func ExampleExclusiveScan() {
	onPEs(4, func(pe *shmem.PE) error {
		count, start := []int{pe.Rank() + 2}, []int{0}
		shmem.ExclusiveScan(pe.World(), shmem.OpSum, start, count)
		starts := shmem.Gather(pe.World(), start[0])
		if pe.Rank() == 0 {
			fmt.Println(starts)
		}
		return nil
	})
	// Output: [0 2 5 9]
}

// Every PE tries to claim a task, and exactly one finds it unclaimed.
func ExampleCompareSwap() {
	onPEs(4, func(pe *shmem.PE) error {
		const unclaimed = 0
		owner, err := shmem.Alloc[int](pe, 1)
		if err != nil {
			return err
		}
		if shmem.CompareSwap(owner.On(0), 0, unclaimed, 1+pe.Rank()) == unclaimed {
			fmt.Println("claimed")
		}
		return nil
	})
	// Output: claimed
}

// The sum of this step's squares travels while the next step is computed.
func ExampleStartReduce() {
	onPEs(3, func(pe *shmem.PE) error {
		x := float64(pe.Rank() + 1)
		squares := make([]float64, 1)
		for range 2 {
			squares[0] = x * x
			request := shmem.StartReduce(pe.World(), shmem.OpSum, squares, squares)
			x /= 2
			request.Wait()
			if pe.Rank() == 0 {
				fmt.Println(squares[0])
			}
		}
		return nil
	})
	// Output:
	// 14
	// 3.5
}
