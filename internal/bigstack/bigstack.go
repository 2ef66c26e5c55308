// Package bigstack gives a goroutine a stack as large as a C thread's.
package bigstack

// Grow makes the caller's stack at least 4 MiB long, without touching it. A C
// program's signal handler may then run on it. The stack stays so only if the
// runtime has been told not to shrink stacks.
func Grow()
