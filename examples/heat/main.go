// Heat lets a few hot shapes cool on a plate, and draws the result as a PNG.
//
//	farside run -n 4 ./examples/heat -o heat.png
//
// Each PE owns a band of rows. After every step it puts its outer rows into its
// neighbours' halos, with a signal, so that no step needs a barrier. The picture
// is the same for any number of PEs.
package main

import (
	"errors"
	"flag"
	"io"
	"os"

	"github.com/farside/farside/shmem"
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		flags := flag.NewFlagSet("heat", flag.ContinueOnError)
		flags.SetOutput(io.Discard) // or every PE would print the usage
		width, height := flags.Int("width", 640, ""), flags.Int("height", 400, "")
		steps, path := flags.Int("steps", 1000, ""), flags.String("o", "heat.png", "")
		if flags.Parse(os.Args[1:]) != nil || flags.NArg() > 0 || *steps < 0 || min(*width, *height) < 1 || max(*width, *height) > 1<<20 {
			return errors.New("usage: heat [-width N] [-height N] [-steps N] [-o FILE], with sides from 1 to 1048576")
		}
		pixels, err := simulate(pe, *width, *height, *steps)
		if err != nil || pe.Rank() != 0 {
			return err
		}
		return writePNG(*path, pixels, *width, *height)
	})
}

// Each PE's signals count the steps whose halo has arrived.
const (
	fromAbove = iota
	fromBelow
)

// simulate returns the whole picture on PE 0.
func simulate(pe *shmem.PE, width, height, steps int) ([]uint8, error) {
	me, bands := pe.Rank(), min(pe.Size(), height)
	top := func(rank int) int { return min(rank, bands) * height / bands }
	rowsOf := func(rank int) int { return top(rank+1) - top(rank) }
	rows := rowsOf(me)

	// A band is framed by halos, or by the plate's cold edge. Even and odd steps
	// have a grid each, so a neighbour that is one step ahead overwrites nothing.
	stride, gridRows := width+2, (height+bands-1)/bands+2
	rowAt := func(step, y int) int { return (step%2*gridRows + y + 1) * stride }
	cells, err := shmem.Alloc[float64](pe, 2*gridRows*stride)
	if err != nil {
		return nil, err
	}
	signals, err := shmem.Alloc[uint64](pe, 2)
	if err != nil {
		return nil, err
	}
	picture, err := shmem.Alloc[uint8](pe, width*height)
	if err != nil {
		return nil, err
	}
	local := cells.Local()
	row := func(step, y int) []float64 { return local[rowAt(step, y):][:stride] }

	for y := range rows {
		for x := range width {
			row(0, y)[x+1] = initial(x, top(me)+y, width, height)
		}
	}
	for step := 0; step < steps && rows > 0; step++ {
		pe.Fence() // or this step's signal could be counted before the last step's halo is there
		if me > 0 {
			cells.On(me-1).PutSignal(rowAt(step, rowsOf(me-1)), row(step, 0), signals, fromBelow, shmem.SignalAdd, 1)
		}
		if me < bands-1 {
			cells.On(me+1).PutSignal(rowAt(step, -1), row(step, rows-1), signals, fromAbove, shmem.SignalAdd, 1)
			shmem.WaitUntil(signals, fromBelow, shmem.GT, uint64(step))
		}
		if me > 0 {
			shmem.WaitUntil(signals, fromAbove, shmem.GT, uint64(step))
		}
		for y := range rows {
			diffuse(row(step+1, y), row(step, y-1), row(step, y), row(step, y+1))
		}
	}

	pixels := make([]uint8, width)
	for y := range rows {
		for x := range pixels {
			pixels[x] = shade(row(steps, y)[x+1])
		}
		picture.On(0).Put((top(me)+y)*width, pixels)
	}
	pe.Barrier()
	return picture.Local(), nil
}

// diffuse sets each inner cell of next to the mean of that cell and its four neighbours.
func diffuse(next, above, row, below []float64) {
	n := len(row) - 2
	next, above, below = next[1:][:n], above[1:][:n], below[1:][:n] // equal lengths spare the loop its bounds checks
	left, centre := row[0], row[1]
	for x, right := range row[2:][:n] {
		next[x] = (above[x] + below[x] + left + centre + right) * 0.2
		left, centre = centre, right
	}
}
