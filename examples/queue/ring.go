package main

import "github.com/farside/farside/access"

const (
	ringSlots = 4096
	cacheLine = 64
	ringBytes = 2*cacheLine + 8*ringSlots
)

// A ring is a lock-free queue from one process to another. All zero is empty.
type ring struct {
	pushed *int // only the producer writes
	popped *int // only the consumer writes
	slots  access.View
}

func ringIn(memory access.View) ring {
	return ring{access.At[int](memory, 0), access.At[int](memory, cacheLine), memory.Slice(2*cacheLine, ringBytes)}
}

func (r ring) slot(n int) *int { return access.At[int](r.slots, 8*(n%ringSlots)) }

// push adds v, unless the ring is full.
func (r ring) push(v int) bool {
	n := *r.pushed
	if n-access.LoadAcquire(r.popped) == ringSlots {
		return false
	}
	*r.slot(n) = v
	access.StoreRelease(r.pushed, n+1) // publishes the slot; pairs with the load in pop
	return true
}

// pop takes the oldest value, unless the ring is empty.
func (r ring) pop() (v int, ok bool) {
	n := *r.popped
	if n == access.LoadAcquire(r.pushed) {
		return 0, false
	}
	v = *r.slot(n)
	access.StoreRelease(r.popped, n+1) // frees the slot; pairs with the load in push
	return v, true
}
