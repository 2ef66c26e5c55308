package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/examples/graph/graphs"
	"github.com/farside/farside/shmem"
)

func summarize(world *shmem.Team, g *graphs.Graph, rows []row, levelSizes []int) string {
	components, largest, reached := 0, 0, 0
	for _, r := range rows {
		largest = max(largest, r.component.Size)
		if r.id == r.component.Least {
			components++
		}
	}
	for _, size := range levelSizes {
		reached += size
	}
	text := fmt.Sprintf("%d vertices, %d edges\n", g.Vertices, g.Edges)
	text += fmt.Sprintf("BFS from %d reaches %d vertices in %d levels, which start %v\n", *root, reached, len(levelSizes), levelSizes[:min(len(levelSizes), 2*shown)])
	text += fmt.Sprintf("%d components, the largest with %d vertices\n", shmem.ReduceValue(world, shmem.OpSum, components), shmem.ReduceValue(world, shmem.OpMax, largest))
	for _, r := range highest(shmem.Collect(world, highest(rows))) {
		text += fmt.Sprintf("PageRank %.6g: vertex %d\n", r.rank, r.id)
	}
	return text
}

// highest rounds the ranks, so that the order of additions does not decide ties.
func highest(rows []row) []row {
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(float32(b.rank), float32(a.rank)), cmp.Compare(a.id, b.id))
	})
	return rows[:min(len(rows), shown)]
}

func writeTable(world *shmem.Team, out *dist.File, rows []row) {
	if world.Rank() == 0 {
		fmt.Fprintln(out, "id\tlevel\tcomponent\tpagerank")
	}
	for _, r := range dist.SortFunc(world, rows, func(a, b row) int { return cmp.Compare(a.id, b.id) }) {
		fmt.Fprintf(out, "%d\t%d\t%d\t%.6g\n", r.id, r.level, r.component.Least, r.rank)
	}
}
