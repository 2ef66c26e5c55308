// Package shmem lets the processes of a job read, write and atomically update
// each other's memory. It is OpenSHMEM 1.6 in Go idiom.
//
// A job is N processes, called PEs, that run one program:
//
//	farside run -n 4 ./myprogram
//
// Together they allocate symmetric arrays, of which each PE owns one copy.
// [Array.On] gives a [Remote] view of any PE's copy, which is read and written
// without that PE's help. Calls that need only the caller are one-sided. Calls
// that every member of a [Team] must make, in the same order, are collective.
//
// # Ordering
//
// A put, or an atomic that returns nothing, may still be in transit when its
// call returns. [PE.Fence] orders such operations on each target, [PE.Quiet]
// completes them, and [PE.Barrier] completes them on all PEs.
//
// # Goroutines
//
// Any number of a PE's goroutines may make calls at once, but only one at a
// time may be in the collectives of one team. Allocation counts as a collective
// of the world team.
//
// # Failure
//
// Misuse panics with an [*Error] that names the PE, the call and the cause. A
// shortage of memory is returned as an error on every PE. When a PE fails, the
// whole job ends.
package shmem
