// Package graphs has a directed graph that spans all PEs, and three algorithms on it. Every function is collective.
package graphs

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

// A vertex has its owner in the low bits, and above those its place among that PE's vertices.
type vertex = uint32

// A Graph is one PE's part: some vertices, and the edges that leave them.
type Graph struct {
	pe    *shmem.PE
	shift uint
	mask  vertex
	// IDs has the names of this PE's vertices. The algorithms' results are in the same order.
	IDs []uint64
	// The edges of place i go to targets[starts[i]:starts[i+1]].
	starts  []int
	targets []vertex
	limit   int // above every vertex
	// These count the whole graph.
	Vertices, Edges int
}

func (g *Graph) owner(v vertex) int         { return int(v & g.mask) }
func (g *Graph) place(v vertex) uint32      { return v >> (g.shift & 31) }
func (g *Graph) own(place int) vertex       { return vertex(place<<g.shift | g.pe.Rank()) }
func (g *Graph) edgesOf(place int) []vertex { return g.targets[g.starts[place]:g.starts[place+1]] }

// New makes a graph of the edges that the PEs bring, each from one ID to another.
func New(pe *shmem.PE, edges [][2]uint64) (*Graph, error) {
	g := &Graph{pe: pe, shift: uint(bits.Len(uint(pe.Size() - 1)))}
	g.mask = 1<<g.shift - 1
	numbered, err := g.number(edges)
	if err != nil {
		return nil, err
	}
	g.Vertices, g.Edges = shmem.ReduceValue(pe.World(), shmem.OpSum, len(g.IDs)), shmem.ReduceValue(pe.World(), shmem.OpSum, len(edges))
	if g.limit = shmem.ReduceValue(pe.World(), shmem.OpMax, len(g.IDs)) << g.shift; g.limit > math.MaxUint32 {
		return nil, fmt.Errorf("%d vertices are too many to number in 32 bits", g.Vertices)
	}
	g.starts, g.targets, err = g.deal(numbered)
	return g, err
}

// deal takes each edge to the owner of its first vertex. Those of place i then lead to ends[starts[i]:starts[i+1]].
func (g *Graph) deal(edges [][2]vertex) (starts []int, ends []vertex, err error) {
	var own [][2]vertex
	box, err := dist.NewMailbox(g.pe, func(_ int, batch [][2]vertex) { own = append(own, batch...) })
	if err != nil {
		return nil, nil, err
	}
	for _, e := range edges {
		box.Send(g.owner(e[0]), [2]vertex{g.place(e[0]), e[1]})
	}
	box.Free()
	starts, ends = group(own, len(g.IDs))
	for place := range g.IDs {
		slices.Sort(ends[starts[place]:starts[place+1]]) // so that each list goes through memory once
	}
	return starts, ends, nil
}

// number has each ID's owner give it the next place.
func (g *Graph) number(edges [][2]uint64) ([][2]vertex, error) {
	known := map[uint64]vertex{}
	numbers, err := dist.NewService(g.pe, func(_ int, ids []uint64, vertices []vertex) {
		for i, id := range ids {
			v, ok := known[id]
			if !ok {
				v, g.IDs = g.own(len(g.IDs)), append(g.IDs, id)
				known[id] = v
			}
			vertices[i] = v
		}
	})
	if err != nil {
		return nil, err
	}
	defer numbers.Free()
	numbered := make([][2]vertex, len(edges))
	for i, e := range edges {
		for end, id := range e {
			numbers.Ask(dist.Owner(g.pe, id), id, &numbered[i][end])
		}
	}
	return numbered, nil
}

// group sorts pairs by their first parts, which are below n. Those of i have the second parts seconds[starts[i]:starts[i+1]].
func group(pairs [][2]uint32, n int) (starts []int, seconds []uint32) {
	starts, seconds = make([]int, n+2), make([]uint32, len(pairs))
	for _, p := range pairs {
		starts[p[0]+2]++
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	for _, p := range pairs {
		seconds[starts[p[0]+1]] = p[1]
		starts[p[0]+1]++
	}
	return starts[:n+1], seconds
}
