// Histogram samples the particles of a gas, and shows how its kinetic energy is
// spread over their speeds. All PEs add floats to the same bins:
//
//	farside run -n 4 ./examples/histogram
package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

const (
	particles = 200_000
	bins      = 12
	binWidth  = 0.5 // the last bin also takes all that is faster
)

func main() { shmem.Main(run) }

func run(pe *shmem.PE) error {
	speeds, err := upc.Alloc[float64](pe, particles, upc.Blocked)
	if err != nil {
		return err
	}
	energy, err := upc.Alloc[float64](pe, bins, 1) // dealt out one by one, to spread the contention
	if err != nil {
		return err
	}
	sums, err := upc.NewDomain[float64](pe, upc.Add, upc.HintThroughput)
	if err != nil {
		return err
	}

	for i, speed := range speeds.Owned() {
		*speed = speedOf(i)
		bin := min(int(*speed/binWidth), bins-1)
		sums.RelaxedAt(upc.Add, energy.Pointer(bin), *speed**speed/2)
	}

	fastest := upc.Reduce(upc.Max, speeds.Pointer(0), particles)
	upc.PrefixReduce(upc.Add, energy.Pointer(0), energy.Pointer(0), bins)
	if pe.Rank() == 0 {
		cumulative := make([]float64, bins)
		energy.Get(0, cumulative)
		draw(cumulative)
		fmt.Printf("mean energy %.2f kT, top speed %.2f\n", cumulative[bins-1]/particles, fastest)
	}
	return nil
}

// speedOf depends on the particle alone, so any number of PEs samples the same gas.
func speedOf(particle int) float64 {
	random := rand.New(rand.NewPCG(uint64(particle), 1))
	return math.Hypot(random.NormFloat64(), math.Hypot(random.NormFloat64(), random.NormFloat64()))
}

func draw(cumulative []float64) {
	fmt.Println("speed  energy  so far")
	total, previous := cumulative[len(cumulative)-1], 0.0
	for bin, sum := range cumulative {
		percent := 100 * max(sum-previous, 0) / total // rounding can leave an empty bin below zero
		line := fmt.Sprintf("%5.1f %6.1f%% %6.1f%% %s", float64(bin)*binWidth, percent, 100*sum/total, strings.Repeat("#", int(percent)))
		fmt.Println(strings.TrimRight(line, " "))
		previous = sum
	}
}
