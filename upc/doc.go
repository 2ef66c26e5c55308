// Package upc gives a job of package shmem the atomics and the shared arrays of
// Unified Parallel C 1.3. What UPC calls a thread is a PE.
//
// A [Domain] updates elements of one type atomically, with operations that
// OpenSHMEM lacks, such as a float's sum, product or minimum. An [Array] is one
// array dealt out to the PEs in blocks, with one index for all of it. A
// [Pointer] walks through an Array, and [Reduce] and [PrefixReduce] combine a
// run of its elements.
//
// Misuse panics with a [shmem.Error], before any memory changes.
package upc
