package callers

import "testing"

// The tests in tests/ cover Line and Crashing, which need a program outside these folders.
func TestGoroutinesDiffer(t *testing.T) {
	other := make(chan uint64)
	go func() { other <- Goroutine() }()
	if own, theirs := Goroutine(), <-other; own == 0 || theirs == 0 || own == theirs || own != Goroutine() {
		t.Errorf("got %d and %d", own, theirs)
	}
}
