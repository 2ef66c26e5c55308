// Gups is HPC Challenge's RandomAccess benchmark: atomic updates at random
// places of a table that is spread over all PEs.
//
//	farside run -n 4 ./examples/gups -log-size 22
//
// It prints the rate in billions of updates a second, GUP/s.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/farside/farside/shmem"
)

const (
	updatesPerEntry = 4
	lookAhead       = 64 // the benchmark's rules allow 1024
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		flags := flag.NewFlagSet("gups", flag.ContinueOnError)
		flags.SetOutput(io.Discard) // or every PE would print the usage
		logSize := flags.Uint("log-size", 22, "")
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
	direct := make([][]uint64, pe.Size()) // nil for a PE that shares no memory with this one
	for rank := range direct {
		direct[rank], _ = table.On(rank).Direct()
	}
	update := func() {
		pe.Barrier()
		random := randomAt(updatesPerEntry * first)
		var batch [lookAhead]struct{ rank, index int }
		for left := updatesPerEntry * len(mine); left > 0; left -= lookAhead {
			places, ahead := batch[:min(left, lookAhead)], random
			for k := range places {
				ahead = next(ahead)
				i := int(ahead) & (size - 1)
				places[k].rank, places[k].index = i/block, i%block
			}
			// The cache misses of loads overlap, while those of atomic updates come one by one.
			for _, p := range places {
				if words := direct[p.rank]; words != nil {
					atomic.LoadUint64(&words[p.index])
				}
			}
			for _, p := range places {
				random = next(random)
				shmem.Xor(table.On(p.rank), p.index, random)
			}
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
