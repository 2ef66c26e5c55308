package core

import (
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// A Network reaches the PEs on other hosts. As a Transport it takes the operations on near PEs too.
type Network interface {
	Transport
	coll.Messenger
	wait.Poller
	// Notify is Atomic with no result, for a protocol in which the target waits for it. It leaves at once, and only a Quiet of AllContexts completes it.
	Notify(call string, at Target, a Atomic)
	// Announce tells the peers of a change in this PE's state.
	Announce(job.State)
	// BlockBegins and BlockEnds enclose the time in which a block keeps its pages. Every PE calls them in the same order.
	BlockBegins(start heap.Ref, size int)
	BlockEnds(start heap.Ref)
}

// Neighbours are the PEs of one host.
type Neighbours struct {
	coll.Members
	// First is the first of them. InARow follow it without a gap, itself included, so a subtraction gives their local ranks.
	First, InARow int
}

// findNeighbours works out which PEs share this one's host.
func (pe *PE) findNeighbours(hostOf []int32) {
	pe.neighbours = Neighbours{coll.Members{Stride: 1, Size: pe.size}, 0, pe.size}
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
	inARow := 1
	for inARow < len(near) && near[inARow] == near[0]+int32(inARow) {
		inARow++
	}
	pe.neighbours = Neighbours{coll.Members{Stride: 1, Size: len(near), Among: near}, int(near[0]), inARow}
}

// Connect gives a PE in a job on several hosts its network, which wraps Transport. It comes first, and before Init.
func (pe *PE) Connect(n Network) {
	pe.network, pe.self.Messenger = n, n
	pe.use(n)
	pe.self.Waiter.AddPoller(n)
}

// Network returns nil on one host.
func (pe *PE) Network() Network { return pe.network }

// LocalRank returns a PE's number among those of this host, or -1 if it is on another.
func (pe *PE) LocalRank(rank int) int { return pe.self.LocalRank(rank) }

// Near reports whether a PE is on this host.
func (pe *PE) Near(rank int) bool { return pe.self.LocalRank(rank) >= 0 }

// Neighbours returns the PEs of this host.
func (pe *PE) Neighbours() Neighbours { return pe.neighbours }
