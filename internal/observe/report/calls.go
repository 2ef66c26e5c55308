package report

import (
	"cmp"
	"slices"
)

type callRow struct {
	Name, Calls, Time, Mean, Longest, Bytes string
	Width                                   float64 // percent of the costliest
}

func (s *Summary) callRows(n int) []callRow {
	var rows []callRow
	totals := s.costliest(n)
	for _, c := range totals {
		rows = append(rows, callRow{
			c.name, formatCount(c.calls), formatTime(c.time), formatTime(ratio(c.time, float64(c.calls))), formatTime(c.longest),
			formatBytes(c.bytes), 100 * ratio(c.time, totals[0].time),
		})
	}
	return rows
}

// costliest returns up to n kinds of call, by their total time.
func (s *Summary) costliest(n int) []*callTotal {
	var all []*callTotal
	for _, total := range s.names {
		all = append(all, total)
	}
	slices.SortFunc(all, func(a, b *callTotal) int { return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(a.name, b.name)) })
	return all[:min(n, len(all))]
}
