// Squares has every PE write the square of its rank into PE 0's memory.
package main

import (
	"fmt"

	"github.com/farside/farside/shmem"
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		a, err := shmem.Alloc[int](pe, pe.Size())
		if err != nil {
			return err
		}
		a.On(0).Set(pe.Rank(), pe.Rank()*pe.Rank())
		pe.Barrier()
		if pe.Rank() == 0 {
			fmt.Println(a.Local())
		}
		return nil
	})
}
