// Package halo keeps copies of other PEs' elements up to date, for stencils, sparse matrices and graphs.
//
// Each PE owns part of an array, and also reads some elements of the others: its ghosts. A [Grid] is an array cut into boxes,
// whose ghosts are a rim round each box. A [Plan] is a vector whose ghosts are any list of indices. In both, the program
// computes on a plain slice, and calls Exchange before each step:
//
//	for range steps {
//		grid.Exchange()
//		smooth(grid.Cells())
//	}
//
// # Exchanges
//
// Every PE makes the same number of exchanges, but they are not barriers, and need none. An exchange waits for the PEs that the caller
// reads from. A PE's ghosts change only during its own exchange, however far ahead the others run. So that memory stays
// bounded, a PE also waits if it would get more than two exchanges ahead of one that reads from it.
//
// To compute while the values travel, call Start and Finish in place of Exchange. Between the two, the program may read
// and write its own elements, but not its ghosts.
//
// An exchange moves only values, and allocates nothing. One goroutine at a time may use a grid or a plan.
//
// # Errors
//
// Constructors are collective over the world, and an error on one PE is returned on all. Elements may be of any type without pointers.
// Misuse panics with a [shmem.Error].
package halo
