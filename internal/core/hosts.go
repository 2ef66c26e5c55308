package core

import (
	"github.com/farside/farside/internal/coll"
	"github.com/farside/farside/internal/heap"
	"github.com/farside/farside/internal/job"
	"github.com/farside/farside/internal/wait"
)

// A Network reaches the PEs on other hosts. As a Transport it takes the operations on near PEs too.
type Network interface {
	Transport
	coll.Messenger
	wait.Progress
	// Announce tells the peers of a change in this PE's state.
	Announce(job.State)
}

// place works out which PEs share this one's host.
func (pe *PE) place(hostOf []int32) {
	pe.near = coll.Members{Stride: 1, Size: pe.size}
	pe.firstNear, pe.nearInARow = 0, pe.size
	if hostOf == nil {
		return
	}
	var near []int32
	slots := make([]int32, pe.size)
	for rank, host := range hostOf {
		if slots[rank] = -1; host == hostOf[pe.Rank()] {
			slots[rank], near = int32(len(near)), append(near, int32(rank))
		}
	}
	pe.self.HostOf, pe.self.Slots = hostOf, slots
	pe.near = coll.Members{Stride: 1, Size: len(near), Among: near}
	pe.firstNear, pe.nearInARow = int(near[0]), 1
	for pe.nearInARow < len(near) && int(near[pe.nearInARow]) == pe.firstNear+pe.nearInARow {
		pe.nearInARow++
	}
}

// Connect gives a PE in a job on several hosts its network. It comes before Init.
func (pe *PE) Connect(n Network) {
	pe.network, pe.transport, pe.immediate, pe.self.Messenger = n, n, false, n
	pe.self.Waiter.Drive(n)
}

// Slot returns a PE's place among those of this host, or -1 if it is on another.
func (pe *PE) Slot(rank int) int { return pe.self.Slot(rank) }

// Near reports whether a PE is on this host.
func (pe *PE) Near(rank int) bool { return pe.self.Slot(rank) >= 0 }

// NearPEs returns the PEs of this host.
func (pe *PE) NearPEs() coll.Members { return pe.near }

// NearInARow returns the first PE of this host, and how many follow it without
// a gap, itself included. Their slots can be found by a subtraction.
func (pe *PE) NearInARow() (first, count int) { return pe.firstNear, pe.nearInARow }

// SharedMemory returns the transport to the PEs that are Near.
func (pe *PE) SharedMemory() Transport { return sharedMemory{pe} }

// Own returns n bytes of this PE's symmetric memory, or false if a peer has named a place outside it.
func (pe *PE) Own(at heap.Ref, n int) ([]byte, bool) { return pe.self.Heap.Own(at, n) }
