// Walkers is a long job that survives the death of its PEs. It lets random walkers loose on a grid, and counts their visits to each point:
//
//	farside run -n 4 --restarts 10 ./examples/walkers -checkpoint walk.saved
//
// Kill a PE, and the launcher starts the job again, which goes on from its last checkpoint. So does a later job of any size.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

var (
	count      = flag.Int("walkers", 10_000, "how many walkers a new walk has")
	steps      = flag.Int("steps", 100_000, "how many steps each takes")
	every      = flag.Int("every", 5_000, "the steps between checkpoints")
	checkpoint = flag.String("checkpoint", "", "the `file` to save the walk in, and to resume from")
)

type point struct{ X, Y int32 }

type walker struct {
	ID uint64
	At point
}

// move depends only on the walker and the step, so a step that is done again after a restart comes out the same.
func (w *walker) move(step int) {
	way := [...]point{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}[rand.NewPCG(w.ID, uint64(step)).Uint64()%4]
	w.At = point{w.At.X + way.X, w.At.Y + way.Y}
}

func main() {
	flag.Parse()
	shmem.Main(run)
}

func run(pe *shmem.PE) error {
	if *checkpoint == "" || *count < 1 || *steps < 1 || *every < 1 || flag.NArg() > 0 {
		return errors.New("usage: walkers -checkpoint file [-walkers n] [-steps n] [-every n]")
	}
	world := pe.World()
	visits, err := dist.NewMap[point](pe, func(a, b int) int { return a + b })
	if err != nil {
		return err
	}

	// Every run starts alike: from the checkpoint, or else from nothing.
	var walkers []walker
	step := 0
	switch err := dist.Load(world, *checkpoint, dist.Same(&step), &walkers, visits); {
	case errors.Is(err, fs.ErrNotExist):
		for id, end := dist.Block(world, *count); id < end; id++ {
			walkers = append(walkers, walker{ID: uint64(id)})
		}
	case err != nil:
		return err
	case pe.Rank() == 0:
		fmt.Fprintln(os.Stderr, "walkers: resuming after step", step)
	}

	for step < *steps {
		for i := range walkers {
			walkers[i].move(step)
			visits.Add(walkers[i].At, 1)
		}
		step++
		if step%*every == 0 || step == *steps {
			// One Save holds all the state, so the step, the walkers and their visits always belong together.
			if err := dist.Save(world, *checkpoint, dist.Same(&step), &walkers, visits); err != nil {
				return err
			}
		}
	}
	report(world, visits)
	return nil
}

func report(world *shmem.Team, visits *dist.Map[point, int]) {
	points, total, squares := visits.Len(), 0, 0.0
	for p, n := range visits.Local() {
		total += n
		squares += float64(n) * (float64(p.X)*float64(p.X) + float64(p.Y)*float64(p.Y))
	}
	total, squares = shmem.ReduceValue(world, shmem.OpSum, total), shmem.ReduceValue(world, shmem.OpSum, squares)
	if world.Rank() == 0 {
		fmt.Printf("%d visits to %d points, at a mean square distance of %.6f\n", total, points, squares/float64(total))
	}
}
