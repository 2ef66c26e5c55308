package graphs

import (
	"math"
	"slices"

	"github.com/farside/farside/halo"
	"github.com/farside/farside/shmem"
)

// Damping is the chance that PageRank's surfer follows an edge.
const Damping = 0.85

// A Ranker has the edges that reach a PE's vertices. Those of place i come from the slots firsts[i] to firsts[i+1] of shares.
type Ranker struct {
	*Graph
	firsts []int
	shares *halo.Plan[float64] // what each vertex gives to each of its edges
}

// Ranker prepares for PageRank.
func (g *Graph) Ranker() (*Ranker, error) {
	reversed := make([][2]vertex, 0, len(g.targets))
	for place := range g.IDs {
		for _, v := range g.edgesOf(place) {
			reversed = append(reversed, [2]vertex{v, g.own(place)})
		}
	}
	firsts, sources, err := g.deal(reversed)
	if err != nil {
		return nil, err
	}
	places, indices := g.limit>>g.shift, make([]int, len(sources))
	for i, v := range sources {
		indices[i] = g.owner(v)*places + int(g.place(v))
	}
	shares, err := halo.NewPlan[float64](g.pe, places, indices)
	return &Ranker{g, firsts, shares}, err
}

// Rank returns each vertex's PageRank. A vertex with no edges out gives its rank to all.
// After each step, it asks goOn with how far the ranks have moved in all.
func (r *Ranker) Rank(goOn func(step int, change float64) bool) []float64 {
	world, n := r.pe.World(), float64(r.Vertices)
	ranks, shares, slots := slices.Repeat([]float64{1 / n}, len(r.IDs)), r.shares.Vector(), r.shares.Slots()
	for step := 1; ; step++ {
		stranded := 0.0
		for place, rank := range ranks {
			if degree := len(r.edgesOf(place)); degree > 0 {
				shares[place] = rank / float64(degree)
			} else {
				stranded += rank
			}
		}
		r.shares.Exchange()
		change, base := 0.0, (1-Damping+Damping*shmem.ReduceValue(world, shmem.OpSum, stranded))/n
		for place, old := range ranks {
			ranks[place] = base + Damping*sum(shares, slots[r.firsts[place]:r.firsts[place+1]])
			change += math.Abs(ranks[place] - old)
		}
		if !goOn(step, shmem.ReduceValue(world, shmem.OpSum, change)) {
			return ranks
		}
	}
}

func sum(shares []float64, slots []int32) (total float64) {
	for _, slot := range slots {
		total += shares[slot]
	}
	return total
}
