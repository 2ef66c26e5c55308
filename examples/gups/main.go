// Gups is HPC Challenge's RandomAccess benchmark: atomic updates at random
// places of a table that is spread over all PEs.
//
//	farside run -n 4 ./examples/gups -log-size 24
//
// It prints the rate in billions of updates a second, GUP/s.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/farside/farside/shmem"
)

const updatesPerEntry = 4

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		flags := flag.NewFlagSet("gups", flag.ContinueOnError)
		flags.SetOutput(io.Discard) // or every PE would print the usage
		logSize := flags.Uint("log-size", 24, "")
		if flags.Parse(os.Args[1:]) != nil || flags.NArg() > 0 || *logSize > 48 {
			return errors.New("usage: gups [-log-size N], for a table of 2^N words, with N from 0 to 48")
		}
		return run(pe, 1<<*logSize)
	})
}

func run(pe *shmem.PE, size int) error {
	// Each PE holds a block of the table. The last blocks may be short, or empty.
	block := (size + pe.Size() - 1) / pe.Size()
	table, err := shmem.Alloc[uint64](pe, block)
	if err != nil {
		return err
	}
	first := min(pe.Rank()*block, size)
	mine := table.Local()[:min(block, size-first)]
	for i := range mine {
		mine[i] = uint64(first + i)
	}
	update := func() {
		pe.Barrier()
		random := randomAt(updatesPerEntry * first)
		for range updatesPerEntry * len(mine) {
			random = next(random)
			i := int(random) & (size - 1)
			shmem.Xor(table.On(i/block), i%block, random)
		}
		pe.Barrier()
	}

	pe.Barrier()
	start := time.Now()
	update()
	seconds := time.Since(start).Seconds()

	var checksum uint64
	for i, v := range mine {
		checksum += v * uint64(2*(first+i)+1)
	}
	checksum = shmem.ReduceValue(pe.World(), shmem.OpSum, checksum)

	update() // XOR undoes itself, unless an update was lost
	wrong := 0
	for i, v := range mine {
		if v != uint64(first+i) {
			wrong++
		}
	}
	if wrong = shmem.ReduceValue(pe.World(), shmem.OpSum, wrong); wrong > 0 {
		return fmt.Errorf("verification found %d errors in %d entries", wrong, size)
	}
	if pe.Rank() == 0 {
		updates := updatesPerEntry * size
		fmt.Printf("%.4f GUP/s: %d updates in %.3f s\n", float64(updates)/seconds/1e9, updates, seconds)
		fmt.Printf("%d entries, checksum %016x, %d errors\n", size, checksum, wrong)
	}
	return nil
}
