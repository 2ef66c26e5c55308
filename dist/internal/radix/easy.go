package radix

import (
	"cmp"
	"maps"
	"slices"
)

// Each sort here suits one easy kind of input. It reports whether s was of that kind, and gives up early on most others.

// SortMonotone sorts s if all but a few of its elements ascend, or descend. NaNs come first.
func SortMonotone[T cmp.Ordered](s []T) bool {
	if len(s) < 2 {
		return true
	}
	if TrendOf(s, cmp.Compare[T]) == Descends {
		rest := reverseDescending(s)
		if len(rest) < 2 {
			return true
		}
		slices.Reverse(rest)
	}
	return sortNearlySorted(s)
}

// reverseDescending reverses s from both ends for as long as it descends, to pass over it only once. It returns the middle that is left.
//
//go:noinline
func reverseDescending[T cmp.Ordered](s []T) []T {
	i, j := 0, len(s)-1
	for first, last := s[i], s[j]; i < j; i, j = i+1, j-1 {
		second, lastButOne := s[i+1], s[j-1]
		if !(first >= second && lastButOne >= last) { //nolint:staticcheck // a NaN must stop it too
			break
		}
		s[i], s[j], first, last = last, first, second, lastButOne
	}
	return s[i : j+1]
}

// sortNearlySorted takes out both elements of each descent, sorts those, and merges them back. It only shifts an element whose place is near.
func sortNearlySorted[T cmp.Ordered](s []T) bool {
	const near = 8
	const longestRun = 2048 // so that it is moved while it is in the cache
	kept := firstDescent(s, 1)
	var strays []T
	for i := kept; i < len(s); {
		if kept == 0 || s[kept-1] <= s[i] {
			run := copy(s[kept:], s[i:firstDescent(s[:min(i+longestRun, len(s))], i+1)])
			kept, i = kept+run, i+run
			continue
		}
		if kept > near && i+near < len(s) && s[kept-near] <= s[i] && s[kept-1] <= s[i+near] {
			at, v := kept, s[i]
			for ; s[at-1] > v; at-- {
				s[at] = s[at-1]
			}
			s[at], kept, i = v, kept+1, i+1
			continue
		}
		kept--
		if strays = append(strays, s[kept], s[i]); len(strays) > 64+i/64 {
			copy(s[kept:], strays)
			return false
		}
		i++
	}
	slices.Sort(strays)
	Insert(s, strays, cmp.Compare[T])
	return true
}

// firstDescent returns the first index, from i on, whose element is less than the one before, or else len(s).
//
//go:noinline
func firstDescent[T cmp.Ordered](s []T, i int) int {
	rest := s[i-1:]
	for len(rest) > 4 && rest[0] <= rest[1] && rest[1] <= rest[2] && rest[2] <= rest[3] && rest[3] <= rest[4] {
		rest = rest[4:]
	}
	for len(rest) > 1 && rest[0] <= rest[1] {
		rest = rest[1:]
	}
	return len(s) - len(rest) + 1
}

// sortFewValues counts each value in a small hash table.
func sortFewValues[T Integer](s []T) bool {
	const slotBits, mostValues, mostProbes = 12, 1 << 9, 8
	if len(s) < 4<<slotBits {
		return false
	}
	var slots [1 << slotBits]struct {
		value T
		count int
	}
	values := 0
	for _, v := range s {
		home := uint64(v) * 0x9e3779b97f4a7c15 >> (64 - slotBits)
		slot := &slots[home]
		for probe := uint64(1); slot.value != v && slot.count != 0; probe++ {
			if probe == mostProbes {
				return false
			}
			slot = &slots[(home+probe)%(1<<slotBits)]
		}
		if slot.count++; slot.count == 1 {
			if slot.value, values = v, values+1; values > mostValues {
				return false
			}
		}
	}
	counts := make(map[T]int, values)
	for _, slot := range &slots {
		if slot.count > 0 {
			counts[slot.value] = slot.count
		}
	}
	for _, v := range slices.Sorted(maps.Keys(counts)) {
		fill(s[:counts[v]], v)
		s = s[counts[v]:]
	}
	return true
}
