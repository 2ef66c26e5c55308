package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

var createRows = []row{
	{"create records", "bufio, fsync", 3_000_000, writing(func(w io.Writer, lo, hi int) {
		for i := lo; i < hi; i++ {
			fmt.Fprintf(w, "%d,item %x,%.2f\n", i, i*7919, float64(i)/7)
		}
	})},
	{"create 64 kB blocks", "bufio, fsync", 3_000, writing(func(w io.Writer, lo, hi int) {
		block := make([]byte, 64<<10)
		for i := lo; i < hi; i++ {
			block[0] = byte(i)
			_, _ = w.Write(block) // the error comes again at the end
		}
	})},
}

// writing times a file of items, up to when it is on the disk. Both sides return its size.
func writing(write func(w io.Writer, lo, hi int)) func(*shmem.PE, int) (spread, plain func() int) {
	return func(pe *shmem.PE, items int) (spread, plain func() int) {
		path := scratchPath(pe, "created")
		sizeAfter := func(err error) int {
			if err != nil {
				panic(err)
			}
			if pe.Rank() != 0 {
				return 0
			}
			defer os.Remove(path)
			info, err := os.Stat(path)
			if err != nil {
				panic(err)
			}
			return int(info.Size())
		}
		spread = func() int {
			f, err := dist.Create(pe.World(), path)
			if err == nil {
				lo, hi := dist.Block(pe.World(), items)
				write(f, lo, hi)
				err = f.Close()
			}
			return sizeAfter(err)
		}
		plain = func() int {
			f, err := os.Create(path)
			if err == nil {
				w := bufio.NewWriterSize(f, 256<<10)
				write(w, 0, items)
				err = errors.Join(w.Flush(), f.Sync(), f.Close())
			}
			return sizeAfter(err)
		}
		return spread, plain
	}
}
