// Package goruntime, with those below it, holds all that relies on more of Go's
// runtime than Go promises. README.md lists each trick with its reason and its test.
package goruntime
