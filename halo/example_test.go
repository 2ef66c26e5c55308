package halo_test

import (
	"fmt"

	"github.com/farside/farside/halo"
	"github.com/farside/farside/shmem"
)

// In a periodic grid, the rim past one edge holds the cells at the other.
func ExampleGrid() {
	shmem.Main(func(pe *shmem.PE) error {
		ring, err := halo.NewGrid[int](pe, []int{4}, 1, true)
		if err != nil {
			return err
		}
		defer ring.Free()
		lo, hi := ring.Bounds()
		for x := lo[0]; x < hi[0]; x++ {
			ring.Cells()[ring.Index(x)] = 10 * x
		}
		ring.Exchange()
		if pe.Rank() == 0 {
			fmt.Println(ring.Cells()[ring.Index(-1)])
		}
		return nil
	})
	// Output: 30
}

// Each PE owns two elements, and reads the first and the last of all.
func ExamplePlan() {
	shmem.Main(func(pe *shmem.PE) error {
		plan, err := halo.NewPlan[int](pe, 2, []int{2*pe.Size() - 1, 0})
		if err != nil {
			return err
		}
		defer plan.Free()
		copy(plan.Owned(), []int{5, 7})
		plan.Exchange()
		x, slots := plan.Vector(), plan.Slots()
		if pe.Rank() == 0 {
			fmt.Println(x[slots[0]], x[slots[1]])
		}
		return nil
	})
	// Output: 7 5
}
