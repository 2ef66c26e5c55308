package launch

import (
	"slices"
	"strconv"
	"testing"
)

func TestDistinctCoresComeFirst(t *testing.T) {
	pairs := func(cpu int) string { return strconv.Itoa(cpu / 2) }
	if got, want := coresFirst([]int{0, 1, 3, 4, 5}, pairs), []int{0, 3, 4, 1, 5}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
