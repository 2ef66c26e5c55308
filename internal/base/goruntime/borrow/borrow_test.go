package borrow

import (
	"sync"
	"testing"
)

//go:noinline
func borrowAtDepth(depth int) bool {
	if depth > 0 {
		return borrowAtDepth(depth - 1)
	}
	var own [1]byte
	return &Hide(own[:])[0] == &own[0]
}

// At some depth the stack has to grow, and so move, within Hide. Under -race it makes calls.
func TestHideSurvivesAGrowingStack(t *testing.T) {
	for depth := range 1000 {
		var fresh sync.WaitGroup
		fresh.Go(func() {
			if !borrowAtDepth(depth) {
				t.Errorf("at depth %d, the result points into the old stack", depth)
			}
		})
		fresh.Wait()
	}
}
