// Command program allocates too much, and then as much as it can. See filelimit_test.go.
package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/farside/farside/shmem"
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		fitting, err := strconv.Atoi(os.Args[1])
		if err != nil {
			return err
		}
		if _, err := shmem.Alloc[byte](pe, 1); err != nil {
			return err
		}
		if _, err = shmem.Alloc[byte](pe, 128<<20); !errors.Is(err, shmem.ErrNoMemory) {
			return fmt.Errorf("too large an array gave %w", err)
		}
		fmt.Fprintln(os.Stderr, err)
		a, err := shmem.Alloc[byte](pe, fitting)
		if err != nil {
			return err
		}
		next := (pe.Rank() + 1) % pe.Size()
		a.On(next).Set(fitting-1, byte(next+1))
		pe.Barrier()
		private := make([]int64, 1<<16) // passes through the control file
		shmem.Reduce(pe.World(), shmem.OpSum, private, private)
		if a.Local()[fitting-1] == byte(pe.Rank()+1) {
			fmt.Println("ok")
		}
		return nil
	})
}
