//go:build !race

// Package race tells Go's race detector of orderings that it cannot see.
package race

// Enabled says whether the race detector is built in.
const Enabled = false

// Release does nothing without the race detector.
func Release[T any](*T) {}

// Acquire does nothing without the race detector.
func Acquire[T any](*T) {}

// Read does nothing without the race detector.
func Read([]byte) {}

// Write does nothing without the race detector.
func Write([]byte) {}

// Unordered only calls f without the race detector.
func Unordered(f func()) { f() }

// Aside only calls f without the race detector.
func Aside[T any](f func() T) T { return f() }

// UnseenCopy only copies without the race detector.
func UnseenCopy(dst, src []byte) { copy(dst, src) }
