// Cg finds how far an evenly loaded membrane sags, by conjugate gradients on a sparse matrix.
//
//	farside run -n 4 ./examples/cg [-side N] [-checkpoint FILE]
//
// With a checkpoint, a job that was stopped goes on where it was, on any number of PEs.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"os"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/halo"
	"github.com/farside/farside/shmem"
)

const tolerance = 1e-8 // of the residual, relative to the load

var (
	side       = flag.Int("side", 500, "the points along each side")
	steps      = flag.Int("steps", math.MaxInt, "stop after this step")
	every      = flag.Int("every", 200, "the steps between checkpoints")
	checkpoint = flag.String("checkpoint", "", "the `file` to save the state in, and to resume from")
)

func main() {
	flag.Parse()
	shmem.Main(run)
}

func run(pe *shmem.PE) error {
	if *side < 1 || *side > 1<<20 || *every < 1 || flag.NArg() > 0 {
		return errors.New("usage: cg [-side N] [-steps N] [-checkpoint FILE] [-every N], with a side from 1 to 1048576")
	}
	world, n := pe.World(), *side**side
	lo, hi := dist.Block(world, n)
	a := membrane(*side, lo, hi)
	direction, err := halo.NewPlan[float64](pe, hi-lo, a.columns)
	if err != nil {
		return err
	}
	x, residual, product, p := make([]float64, hi-lo), make([]float64, hi-lo), make([]float64, hi-lo), direction.Owned()
	for i := range p {
		residual[i], p[i] = 1, 1
	}

	step := 0
	state := []any{dist.Same(&step), dist.Share(x, n), dist.Share(residual, n), direction}
	if *checkpoint != "" {
		if err := dist.Load(world, *checkpoint, state...); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		} else if err == nil && pe.Rank() == 0 {
			fmt.Fprintln(os.Stderr, "cg: resuming after step", step)
		}
	}

	squares := dot(world, residual, residual)
	isOver := func() bool { return step >= *steps || squares <= tolerance*tolerance*float64(n) }
	for !isOver() {
		direction.Exchange()
		a.multiply(product, direction.Vector(), direction.Slots())
		length, before := squares/dot(world, p, product), squares
		for i := range x {
			x[i] += length * p[i]
			residual[i] -= length * product[i]
		}
		squares = dot(world, residual, residual)
		for i, kept := 0, squares/before; i < len(p); i++ {
			p[i] = residual[i] + kept*p[i]
		}
		step++
		if *checkpoint != "" && (step%*every == 0 || isOver()) {
			if err := dist.Save(world, *checkpoint, state...); err != nil {
				return err
			}
		}
	}

	deepest := 0.0
	for _, depth := range x {
		deepest = max(deepest, depth/float64((*side+1)*(*side+1)))
	}
	deepest = shmem.ReduceValue(world, shmem.OpMax, deepest)
	if pe.Rank() == 0 {
		fmt.Printf("the deepest point is %.7f after %d steps, with a residual of %.1e\n", deepest, step, math.Sqrt(squares/float64(n)))
	}
	return nil
}

func dot(world *shmem.Team, a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return shmem.ReduceValue(world, shmem.OpSum, sum)
}
