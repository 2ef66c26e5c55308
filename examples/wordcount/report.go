package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

const shown = 10

type entry struct {
	word  string
	count int
}

func commonerFirst(a, b entry) int { return cmp.Or(b.count-a.count, cmp.Compare(a.word, b.word)) }

// report prints the commonest words and the totals. A word among the commonest of all is among the commonest of its owner.
func report(pe *shmem.PE, counts *dist.Map[string, int]) error {
	distinct, total, best := counts.Len(), 0, []entry(nil)
	for word, count := range counts.Local() {
		total += count
		if len(best) < shown || count >= best[shown-1].count {
			i, _ := slices.BinarySearchFunc(best, entry{word, count}, commonerFirst)
			best = slices.Insert(best, i, entry{word, count})[:min(len(best)+1, shown)]
		}
	}
	var lines []byte
	best = dist.SortFunc(pe.World(), best, commonerFirst)
	before := []int{0}
	shmem.ExclusiveScan(pe.World(), shmem.OpSum, before, []int{len(best)})
	for _, e := range best[:min(len(best), max(shown-before[0], 0))] {
		lines = fmt.Appendf(lines, "%d %s\n", e.count, e.word)
	}
	lines, total = shmem.Collect(pe.World(), lines), shmem.ReduceValue(pe.World(), shmem.OpSum, total)
	if pe.Rank() != 0 {
		return nil
	}
	_, err := fmt.Printf("%stotal: %d words, %d distinct\n", lines, total, distinct)
	return err
}
