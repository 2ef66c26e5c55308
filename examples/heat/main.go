// Heat lets a few hot shapes cool on a plate, and draws the result as a PNG.
//
//	farside run -n 4 ./examples/heat -o heat.png
//
// Each PE owns a box of the plate, and before every step fetches the cells round
// that from its neighbours. The picture is the same for any number of PEs.
package main

import (
	"errors"
	"flag"
	"io"
	"os"

	"github.com/farside/farside/halo"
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

// simulate returns the whole picture on PE 0.
func simulate(pe *shmem.PE, width, height, steps int) (pixels []uint8, err error) {
	var plates [2]*halo.Grid[float64] // for even and odd steps; past the edge, the rim stays cold
	for i := range plates {
		if plates[i], err = halo.NewGrid[float64](pe, []int{height, width}, 1); err != nil {
			return nil, err
		}
	}
	lo, hi := plates[0].Bounds()
	row := func(step, y int) []float64 { // with a cell of the rim at each end
		plate := plates[step%2]
		return plate.Cells()[plate.Index(y, lo[1]-1):][:hi[1]-lo[1]+2]
	}
	for y := lo[0]; y < hi[0]; y++ {
		for x := lo[1]; x < hi[1]; x++ {
			row(0, y)[1+x-lo[1]] = initial(x, y, width, height)
		}
	}
	for step := range steps {
		plates[step%2].Exchange()
		for y := lo[0]; y < hi[0]; y++ {
			diffuse(row(step+1, y), row(step, y-1), row(step, y), row(step, y+1))
		}
	}

	pe.Barrier()
	line := make([]float64, width)
	for y := 0; y < height && pe.Rank() == 0; y++ {
		plates[steps%2].Get(line, []int{y, 0}, []int{y + 1, width})
		for _, temperature := range line {
			pixels = append(pixels, shade(temperature))
		}
	}
	return pixels, nil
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
