// Package upc adds two things from Unified Parallel C (UPC) 1.3 to a job of
// package shmem: more atomic operations, and arrays that are spread over all
// PEs. What UPC calls a thread is a PE.
//
// # Domains
//
// A [Domain] is a set of atomic operations on one element type. It has some
// that OpenSHMEM lacks, such as a product, a minimum or a float's sum. All PEs
// make the domain together, with [NewDomain]. Any of them can then apply it to
// an element on any PE:
//
//	d, err := upc.NewDomain[float64](pe, upc.Add|upc.Max)
//	...
//	old := d.Relaxed(upc.Max, best.On(0), 0, score) // element 0 of PE 0's copy
//
// Use [Domain.Relaxed] for counters and statistics that are read after a
// barrier, and [Domain.Strict] if the update publishes or guards other data.
//
// # Shared arrays
//
// A [shmem.Array] has a whole copy on each PE. This package's [Array] is one
// array for the job, with one index. [Alloc] cuts it into blocks, and deals them
// to the PEs in turn. With 10 elements, blocks of 2 and 3 PEs:
//
//	index  0 1 2 3 4 5 6 7 8 9
//	PE     0 0 1 1 2 2 0 0 1 1
//	phase  0 1 0 1 0 1 0 1 0 1
//
// An element's phase is its position in its block. Any PE can use any element,
// with [Array.At] and [Array.Set], and [Array.Owned] visits the caller's own. A
// [Pointer] names one element and moves from block to block. [Reduce] and
// [PrefixReduce] combine the elements that start at a Pointer.
//
// Misuse panics with a [*shmem.Error], before any memory changes.
package upc
