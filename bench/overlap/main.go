// Overlap times a reduction and as much computing, first in turn and then at once. Twice as fast is the most that it can show.
//
//	farside run -n 2 ./bench/overlap [ELEMENTS...]
package main

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/farside/farside/shmem"
)

var (
	steps  = flag.Int("steps", 40, "how many reductions a round has")
	rounds = flag.Int("rounds", 5, "how often to time each side; the median counts")
)

func main() {
	flag.Parse()
	shmem.Main(func(pe *shmem.PE) error {
		if pe.Rank() == 0 {
			fmt.Println("| PEs | elements | reduction, µs | computing, µs | in turn, µs | at once, µs | times as fast |\n| ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
		}
		lengths := flag.Args()
		if len(lengths) == 0 {
			lengths = []string{"1", "100", "1000"}
		}
		for _, length := range lengths {
			n, err := strconv.Atoi(length)
			if err != nil || n < 1 {
				return fmt.Errorf("%q is no number of elements", length)
			}
			if err := measure(pe, n); err != nil {
				return err
			}
		}
		return nil
	})
}

func measure(pe *shmem.PE, n int) error {
	world, dst, src := pe.World(), make([]float64, n), slices.Repeat([]float64{1}, n)
	reduce := func() { shmem.Reduce(world, shmem.OpSum, dst, src) }
	const trial = 100_000
	alone := medians(pe, reduce, func() { compute(trial) })
	work := int(trial * alone[0] / alone[1])
	times := medians(pe, reduce, func() { compute(work) }, func() {
		reduce()
		compute(work)
	}, func() {
		dst[n-1] = 0
		request := shmem.StartReduce(world, shmem.OpSum, dst, src)
		compute(work)
		request.Wait()
	})
	if dst[n-1] != float64(pe.Size()) {
		return fmt.Errorf("the sum is %v", dst[n-1])
	}
	if pe.Rank() == 0 {
		fmt.Printf("| %d | %d | %.1f | %.1f | %.1f | %.1f | %.2f |\n", pe.Size(), n, times[0], times[1], times[2], times[3], times[2]/times[3])
	}
	return nil
}

// medians returns the microseconds that a step of each side takes on the slowest PE. The sides take turns.
func medians(pe *shmem.PE, sides ...func()) (result []float64) {
	times := make([][]float64, len(sides))
	for range *rounds {
		for i, step := range sides {
			pe.Barrier()
			began := time.Now()
			for range *steps {
				step()
			}
			times[i] = append(times[i], shmem.ReduceValue(pe.World(), shmem.OpMax, time.Since(began).Seconds()*1e6/float64(*steps)))
		}
	}
	for _, all := range times {
		slices.Sort(all)
		result = append(result, all[len(all)/2])
	}
	return result
}

var state = 1.0

// compute makes no call, so it helps no request along.
func compute(turns int) {
	x := state
	for range turns {
		x = x*0.999 + 1
	}
	state = x
}
