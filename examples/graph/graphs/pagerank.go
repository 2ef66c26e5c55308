package graphs

import (
	"math"
	"slices"

	"github.com/farside/farside/halo"
	"github.com/farside/farside/shmem"
)

// Damping is the chance that PageRank's surfer follows an edge.
const Damping = 0.85

// A Ranker has a vector with an element for each vertex. Its ghosts are the other PEs' vertices that this PE's edges lead to.
type Ranker struct {
	*Graph
	inflows *halo.Plan[float64]
}

// Ranker prepares for PageRank.
func (g *Graph) Ranker() (*Ranker, error) {
	places, indices := g.limit>>g.shift, make([]int, len(g.targets))
	for i, v := range g.targets {
		indices[i] = g.owner(v)*places + int(g.place(v))
	}
	inflows, err := halo.NewPlan[float64](g.pe, places, indices)
	return &Ranker{g, inflows}, err
}

// Rank returns each vertex's PageRank. A vertex with no edges out gives its rank to all.
// After each step, it asks goOn with how far the ranks have moved in all.
func (r *Ranker) Rank(goOn func(step int, change float64) bool) []float64 {
	world, n := r.pe.World(), float64(r.Vertices)
	ranks, inflows := slices.Repeat([]float64{1 / n}, len(r.IDs)), r.inflows.Vector()
	for step := 1; ; step++ {
		clear(inflows)
		stranded := 0.0
		for place, rank := range ranks {
			if slots := r.inflows.Slots()[r.starts[place]:r.starts[place+1]]; len(slots) > 0 {
				pour(inflows, slots, rank/float64(len(slots)))
			} else {
				stranded += rank
			}
		}
		halo.Fold(r.inflows, shmem.OpSum)
		change, base := 0.0, (1-Damping+Damping*shmem.ReduceValue(world, shmem.OpSum, stranded))/n
		for place, old := range ranks {
			ranks[place] = base + Damping*inflows[place]
			change += math.Abs(ranks[place] - old)
		}
		if !goOn(step, shmem.ReduceValue(world, shmem.OpSum, change)) {
			return ranks
		}
	}
}

func pour(inflows []float64, slots []int32, share float64) {
	for _, slot := range slots {
		inflows[slot] += share
	}
}
