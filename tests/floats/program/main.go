// Command program reduces the rows of a file. See floats_test.go.
package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/shmem"
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		file, err := os.ReadFile(os.Args[1])
		if err != nil {
			return err
		}
		n := len(file) / 8 / pe.Size()
		row := mem.View[float64](file, n*pe.Size())[n*pe.Rank():][:n]
		for _, length := range os.Args[2:] {
			bytes, err := strconv.Atoi(length)
			if err != nil {
				return err
			}
			reduce[float32, float32](pe, row, bytes, shmem.OpSum, shmem.OpProd, shmem.OpMax, shmem.OpMin)
			reduce[float64, float64](pe, row, bytes, shmem.OpSum, shmem.OpProd, shmem.OpMax, shmem.OpMin)
			reduce[complex64, float32](pe, row, bytes, shmem.OpSum, shmem.OpProd)
			reduce[complex128, float64](pe, row, bytes, shmem.OpSum, shmem.OpProd)
		}
		return nil
	})
}

func reduce[T shmem.Number, Part float32 | float64](pe *shmem.PE, row []float64, bytes int, ops ...shmem.Op) {
	for _, op := range ops {
		parts := make([]Part, len(row))
		for i, v := range row {
			parts[i] = Part(v)
		}
		values := mem.View[T](mem.Bytes(parts), len(mem.Bytes(parts))/mem.SizeOf[T]())
		for piece := range slices.Chunk(values, bytes/mem.SizeOf[T]()) {
			shmem.Reduce(pe.World(), op, piece, piece)
		}
		if pe.Rank() == pe.Size()-1 {
			line := fmt.Appendf(nil, "%T %v %d", values[0], op, bytes)
			for _, v := range parts {
				line = fmt.Appendf(line, " %x", math.Float64bits(float64(v)))
			}
			fmt.Println(string(line))
		}
	}
}
