package upc_test

import (
	"fmt"

	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

// The PEs share out some readings, and keep their sum and maximum on PE 0.
// Like the other examples, this prints the same on any number of PEs.
func ExampleDomain() {
	shmem.Main(func(pe *shmem.PE) error {
		const sum, highest = 0, 1
		stats, err := shmem.Alloc[float64](pe, 2)
		if err != nil {
			return err
		}
		d, err := upc.NewDomain[float64](pe, upc.Add|upc.Max)
		if err != nil {
			return err
		}
		readings := []float64{1.5, 4.25, 0.5, 2}
		for i := pe.Rank(); i < len(readings); i += pe.Size() {
			d.Relaxed(upc.Add, stats.On(0), sum, readings[i])
			d.Relaxed(upc.Max, stats.On(0), highest, readings[i])
		}
		pe.Barrier()
		if pe.Rank() == 0 {
			fmt.Println(stats.Local())
		}
		return nil
	})
	// Output: [8.25 4.25]
}

// Each PE fills the elements that it owns. PE 0 then reads across the blocks,
// and all PEs add the array up.
func ExampleArray() {
	shmem.Main(func(pe *shmem.PE) error {
		squares, err := upc.Alloc[int](pe, 10, 2)
		if err != nil {
			return err
		}
		for i, element := range squares.Owned() {
			*element = i * i
		}
		pe.Barrier()
		sum := upc.Reduce(upc.Add, squares.Pointer(0), squares.Len())
		if pe.Rank() == 0 {
			middle := make([]int, 4)
			squares.Get(3, middle)
			fmt.Println(middle, sum)
		}
		return nil
	})
	// Output: [9 16 25 36] 285
}

// A pointer moves by index, and its phase starts again in each block.
func ExamplePointer() {
	shmem.Main(func(pe *shmem.PE) error {
		a, err := upc.Alloc[int](pe, 12, 4)
		if err != nil {
			return err
		}
		if pe.Rank() == 0 {
			p := a.Pointer(3).Add(6)
			p.Store(42)
			fmt.Println("index", p.Index(), "phase", p.Phase(), "value", a.At(9))
		}
		return nil
	})
	// Output: index 9 phase 1 value 42
}

// A running total replaces each element.
func ExamplePrefixReduce() {
	shmem.Main(func(pe *shmem.PE) error {
		a, err := upc.Alloc[int](pe, 5, upc.Blocked)
		if err != nil {
			return err
		}
		for i, element := range a.Owned() {
			*element = i + 1
		}
		upc.PrefixReduce(upc.Add, a.Pointer(0), a.Pointer(0), a.Len())
		if pe.Rank() == 0 {
			totals := make([]int, a.Len())
			a.Get(0, totals)
			fmt.Println(totals)
		}
		return nil
	})
	// Output: [1 3 6 10 15]
}
