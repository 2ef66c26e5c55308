//go:build !race

package mem

// Race says whether the race detector is built in.
const Race = false

// RaceRelease does nothing without the race detector.
func RaceRelease[T any](*T) {}

// RaceAcquire does nothing without the race detector.
func RaceAcquire[T any](*T) {}

// RaceRead does nothing without the race detector.
func RaceRead([]byte) {}

// RaceWrite does nothing without the race detector.
func RaceWrite([]byte) {}

// RaceUnordered only calls f without the race detector.
func RaceUnordered(f func()) { f() }

// RaceAside only calls f without the race detector.
func RaceAside[T any](f func() T) T { return f() }

// RaceUnseenCopy only copies without the race detector.
func RaceUnseenCopy(dst, src []byte) { copy(dst, src) }
