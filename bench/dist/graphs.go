package main

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/farside/farside/examples/graph/graphs"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

const pageRankSteps = 10

// rmat returns the edges of a skewed graph, with 16 for each possible vertex, in both directions.
func rmat(items int) [][2]uint64 {
	levels := bits.Len(uint(items / 32))
	edges := generate(items/2, func(r *rand.Rand, _ int) (e [2]uint64) {
		for range levels {
			corner := "00000000000111122223"[r.IntN(20)] - '0'
			e = [2]uint64{2*e[0] + uint64(corner/2), 2*e[1] + uint64(corner%2)}
		}
		return e
	})
	for _, e := range edges {
		edges = append(edges, [2]uint64{e[1], e[0]})
	}
	return edges
}

// A plainGraph is numbered in the order that its vertices appear, as package graphs does on one PE. Its edges go both ways.
type plainGraph struct {
	starts  []int
	targets []uint32
}

func newPlainGraph(edges [][2]uint64) plainGraph {
	numbers, lists := map[uint64]uint32{}, [][]uint32(nil)
	for _, e := range edges {
		for _, id := range e {
			if _, known := numbers[id]; !known {
				numbers[id], lists = uint32(len(lists)), append(lists, nil)
			}
		}
		lists[numbers[e[0]]] = append(lists[numbers[e[0]]], numbers[e[1]])
	}
	g := plainGraph{starts: []int{0}}
	for _, list := range lists {
		slices.Sort(list)
		g.targets = append(g.targets, list...)
		g.starts = append(g.starts, len(g.targets))
	}
	return g
}

// inChunks has two goroutines take runs of the numbers below n.
func inChunks(n int, f func(worker, start, end int)) {
	const chunk = 256
	var next atomic.Int64
	var both sync.WaitGroup
	for worker := range 2 {
		both.Go(func() {
			for end := int(next.Add(chunk)); end-chunk < n; end = int(next.Add(chunk)) {
				f(worker, end-chunk, min(end, n))
			}
		})
	}
	both.Wait()
}

func (g plainGraph) sumOfLevels() (sum int) {
	n := len(g.starts) - 1
	seen, levels := make([]atomic.Uint64, n/64+1), make([]int32, n)
	seen[0].Store(1)
	for front, level := []uint32{0}, int32(1); len(front) > 0; level++ {
		var next [2][]uint32
		inChunks(len(front), func(worker, start, end int) {
			found := next[worker]
			for _, u := range front[start:end] {
				for _, v := range g.targets[g.starts[u]:g.starts[u+1]] {
					if word, bit := &seen[v/64], uint64(1)<<(v%64); word.Load()&bit == 0 && word.Or(bit)&bit == 0 {
						levels[v], found = level, append(found, v)
					}
				}
			}
			next[worker] = found
		})
		front = append(next[0], next[1]...)
		sum += int(level) * len(front)
	}
	return sum
}

func (g plainGraph) highestRank() float64 {
	n := len(g.starts) - 1
	ranks, shares := slices.Repeat([]float64{1 / float64(n)}, n), make([]float64, n)
	for range pageRankSteps {
		inChunks(n, func(_, start, end int) {
			for v := start; v < end; v++ {
				shares[v] = ranks[v] / float64(g.starts[v+1]-g.starts[v])
			}
		})
		inChunks(n, func(_, start, end int) {
			for v := start; v < end; v++ {
				sum := 0.0
				for _, u := range g.targets[g.starts[v]:g.starts[v+1]] {
					sum += shares[u]
				}
				ranks[v] = (1-graphs.Damping)/float64(n) + graphs.Damping*sum
			}
		})
	}
	return slices.Max(ranks)
}

var graphRows = []row{
	{"graph/BFS", "two goroutines", 8e6, func(pe *shmem.PE, items int) (spread, plain func() int) {
		edges := rmat(items)
		g := must.Get(graphs.New(pe, shareOf(pe, edges)))
		return func() (sum int) {
			_, sizes, err := g.Levels(edges[0][0])
			must.Do(err)
			for level := 0; pe.Rank() == 0 && level < len(sizes); level++ {
				sum += level * sizes[level]
			}
			return sum
		}, newPlainGraph(edges).sumOfLevels
	}},
	{"graph/PageRank", "two goroutines", 8e6, func(pe *shmem.PE, items int) (spread, plain func() int) {
		edges := rmat(items)
		ranker, g := must.Get(must.Get(graphs.New(pe, shareOf(pe, edges))).Ranker()), newPlainGraph(edges)
		return func() int {
			ranks := ranker.Rank(func(step int, _ float64) bool { return step < pageRankSteps })
			return int(1e8*shmem.ReduceValue(pe.World(), shmem.OpMax, slices.Max(ranks))) * (1 - min(pe.Rank(), 1))
		}, func() int { return int(1e8 * g.highestRank()) }
	}},
}
