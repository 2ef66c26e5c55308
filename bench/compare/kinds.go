package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A kind is a sort of work between hosts. One mean over all would let the streams hide the rest.
type kind struct {
	name     string
	families []string
	// It has the rows of those families with at least so many bytes, and fewer than the next.
	from, below int
}

const bulk = 64 << 10

var (
	copies      = []string{"put", "put_nbi", "get", "get_nbi"}
	collectives = []string{"barrier", "broadcast", "sum", "max_short", "fcollect", "collect", "alltoall", "alltoalls"}

	kinds = []kind{
		{"round trips", []string{"g", "get", "fetch", "fetch_add", "fetch_or", "swap", "compare_swap", "p_quiet", "ping_pong"}, 0, bulk},
		{"streams", []string{"p", "p_fence", "set", "add", "put", "put_nbi", "get_nbi", "iput", "iget"}, 0, bulk},
		{"bulk transfers", copies, bulk, math.MaxInt},
		{"small collectives", collectives, 0, bulk},
		{"large collectives", collectives, bulk, math.MaxInt},
		{"contended lock", []string{"lock_contended"}, 0, bulk},
	}
)

func (k kind) has(row string) bool {
	family, rest, _ := strings.Cut(row, "/")
	size, _, _ := strings.Cut(rest, "/")
	bytes, _ := strconv.Atoi(size)
	return slices.Contains(k.families, family) && k.from <= bytes && bytes < k.below
}

// kindsTable gives the mean and the worst row of each kind, and the median of the time that the subject adds to the peer's.
func kindsTable(subject, peer *contender) string {
	var out strings.Builder
	line := func(cells ...any) { fmt.Fprintf(&out, "| %-18s | %4v | %13s | %5s | %-24s | %8s |\n", cells...) }
	line(subject.name, "rows", "times as fast", "worst", "worst row", "ns added")
	line("---", "---:", "---:", "---:", "---", "---:")
	for _, k := range kinds {
		var added []float64
		sumOfLogs, worst, worstRow := 0.0, math.Inf(1), ""
		for _, row := range subject.rows {
			ours, theirs := subject.median(row), peer.median(row)
			if theirs == 0 || !k.has(row) {
				continue
			}
			added, sumOfLogs = append(added, ours-theirs), sumOfLogs+math.Log(theirs/ours)
			if theirs/ours < worst {
				worst, worstRow = theirs/ours, row
			}
		}
		if n := len(added); n > 0 {
			line(k.name, n, fmt.Sprintf("%.2f", math.Exp(sumOfLogs/float64(n))), fmt.Sprintf("%.2f", worst), worstRow, fmt.Sprintf("%.0f", median(added)))
		}
	}
	return out.String()
}
