package placement

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/farside/farside/internal/host/job"
)

// Deal returns the host of each of a job's PEs, given each host's slots. With pes zero there is a PE for each slot.
// PEs fill the slots, and go round again if there are more. A host's ranks are consecutive, unless the mapping is cyclic.
func (m Mapping) Deal(slots []int, pes int) (hostOf []int32, err error) {
	total := 0
	for _, n := range slots {
		total += n
	}
	if pes = cmp.Or(pes, total); pes < 1 || pes > job.MaxSize {
		return nil, fmt.Errorf("a job has 1 to %d PEs, not %d", job.MaxSize, pes)
	}
	if m.PerUnit > 0 && pes > total {
		return nil, fmt.Errorf("--map-by %v has room for %d PEs, not %d", &m, total, pes)
	}
	order := inOrder(slots, pes)
	if m.IsCyclic() {
		order = inTurn(slots, pes)
	}
	for rank := range pes {
		hostOf = append(hostOf, order[rank%len(order)])
	}
	if !m.IsCyclic() {
		slices.Sort(hostOf)
	}
	return hostOf, nil
}

// inOrder lists the first host's slots, then the second's, and so on, until it has enough.
func inOrder(slots []int, enough int) (order []int32) {
	for host, n := range slots {
		order = append(order, slices.Repeat([]int32{int32(host)}, min(n, enough-len(order)))...)
	}
	return order
}

// inTurn lists each host's first slot, then each one's second, and so on, until it has enough.
func inTurn(slots []int, enough int) (order []int32) {
	for slot := range slices.Max(slots) {
		for host, n := range slots {
			if slot < n && len(order) < enough {
				order = append(order, int32(host))
			}
		}
	}
	return order
}

// RanksOn returns the PEs of one host.
func RanksOn(host int, hostOf []int32) (ranks []int) {
	for rank, other := range hostOf {
		if int(other) == host {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}
