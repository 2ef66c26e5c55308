//go:build !race

package mem

// Race says whether the race detector is built in.
const Race = false

// RaceRelease does nothing without the race detector.
func RaceRelease(*uint64) {}

// RaceAcquire does nothing without the race detector.
func RaceAcquire(*uint64) {}
