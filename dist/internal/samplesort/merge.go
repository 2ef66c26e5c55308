package samplesort

import (
	"slices"
	"sort"

	"github.com/farside/farside/dist/internal/radix"
)

// A run that is this many times shorter than its neighbour is merged into it by searching.
const muchShorter = 64

// mergeRuns merges neighbouring runs of the given lengths until one is left.
func (r *sorter[T]) mergeRuns(s []T, lengths []int) []T {
	var starts []int
	at, budget := 0, 2*len(s)
	for _, length := range lengths {
		if length > 0 && (at == 0 || !r.mergeCheaply(s[starts[len(starts)-1]:at+length], length, &budget)) {
			starts = append(starts, at)
		}
		at += length
	}
	for len(starts) > 1 {
		dst, runs := r.room(len(s)), len(starts)
		starts = append(starts, len(s), len(s))
		for i := 0; i < runs; i += 2 {
			start, middle, end := starts[i], starts[i+1], starts[i+2]
			r.Merge(dst[start:end], s[start:middle], s[middle:end])
			starts[i/2] = start
		}
		s, r.spare, starts = dst, s, starts[:(runs+1)/2]
	}
	return slices.Clip(s)
}

// mergeCheaply merges two runs where they lie, if few elements of one are out of place. The second is the last n elements of s.
// The budget limits how many elements all such merges move, as many short runs could each move a long one.
func (r *sorter[T]) mergeCheaply(s []T, n int, budget *int) bool {
	a, b := s[:len(s)-n], s[len(s)-n:]
	if r.Compare(a[len(a)-1], b[0]) <= 0 {
		return true
	}
	from := sort.Search(len(a), func(i int) bool { return r.Compare(a[i], b[0]) > 0 })
	to := sort.Search(len(b), func(i int) bool { return r.Compare(a[len(a)-1], b[i]) <= 0 })
	if min(len(a)-from, to) > len(s)/muchShorter || len(a)-from+to > *budget {
		return false
	}
	s, a, b = s[from:len(a)+to], a[from:], b[:to]
	*budget -= len(s)
	few := slices.Clone(b[:min(len(a), len(b))])
	if len(a) < len(b) {
		copy(few, a)
		copy(s, b)
	}
	radix.Insert(s, few, r.Compare)
	return true
}
