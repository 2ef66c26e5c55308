package callers_test

import (
	"sort"
	"testing"

	"github.com/farside/farside/internal/base/goruntime/callers"
)

// A hasher is called by package sort, whose frames are the only ones here that count as a program's.
type hasher struct{ lines map[uint64]string }

func (h hasher) Len() int {
	stack, depth := callers.Reach(1)
	_, hash := callers.Path(0, depth)
	h.lines[hash] = stack.Line()
	return 0
}

func (hasher) Less(int, int) bool { return false }
func (hasher) Swap(int, int)      {}

func TestReachCountsWrappers(t *testing.T) {
	h := &hasher{map[uint64]string{}} // as a pointer, it is called through a wrapper
	sort.Sort(h)
	sort.Stable(h)
	sort.IsSorted(h)
	if len(h.lines) != 3 {
		t.Errorf("want three lines with a hash each, got %v", h.lines)
	}
}
