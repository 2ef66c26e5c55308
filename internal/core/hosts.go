package core

import (
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/core/outbox"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// A Network reaches the PEs on other hosts. As a Transport it takes the operations on near PEs too.
type Network interface {
	Transport
	coll.Messenger
	wait.Progress
	// Announce tells the peers of a change in this PE's state.
	Announce(job.State)
	// Outboxes returns where bindings may leave small operations, if nothing is to see them on the way.
	Outboxes() *outbox.Table
}

// findNeighbours works out which PEs share this one's host.
func (pe *PE) findNeighbours(hostOf []int32) {
	pe.near = coll.Members{Stride: 1, Size: pe.size}
	pe.firstNear, pe.nearInARow = 0, pe.size
	if hostOf == nil {
		return
	}
	var near []int32
	localRanks := make([]int32, pe.size)
	for rank, host := range hostOf {
		localRanks[rank] = -1
		if host == hostOf[pe.Rank()] {
			localRanks[rank], near = int32(len(near)), append(near, int32(rank))
		}
	}
	pe.self.HostOf, pe.self.LocalRanks = hostOf, localRanks
	pe.near = coll.Members{Stride: 1, Size: len(near), Among: near}
	pe.firstNear, pe.nearInARow = int(near[0]), 1
	for pe.nearInARow < len(near) && int(near[pe.nearInARow]) == pe.firstNear+pe.nearInARow {
		pe.nearInARow++
	}
}

// Connect gives a PE in a job on several hosts its network. It comes before Init.
func (pe *PE) Connect(n Network) {
	pe.network, pe.outermost, pe.transport, pe.allDirect, pe.self.Messenger = n, n, n, false, n
	pe.self.Waiter.Drive(n)
}

// LocalRank returns a PE's number among those of this host, or -1 if it is on another.
func (pe *PE) LocalRank(rank int) int { return pe.self.LocalRank(rank) }

// Near reports whether a PE is on this host.
func (pe *PE) Near(rank int) bool { return pe.self.LocalRank(rank) >= 0 }

// NearPEs returns the PEs of this host.
func (pe *PE) NearPEs() coll.Members { return pe.near }

// NearInARow returns the first PE of this host, and how many follow it without
// a gap, itself included. Their local ranks can be found by a subtraction.
func (pe *PE) NearInARow() (first, count int) { return pe.firstNear, pe.nearInARow }

// HostOf returns a name for each PE's host, or nil if there is one.
func (pe *PE) HostOf() []int32 { return pe.self.HostOf }

// PlaceOf is as in heap.Heap.
func (pe *PE) PlaceOf(localRank int, at heap.Ref) heap.Place {
	return pe.self.Heap.PlaceOf(localRank, at)
}

// PartAt is as in heap.Heap.
func (pe *PE) PartAt(at heap.Place) heap.Part { return pe.self.Heap.PartAt(at) }
