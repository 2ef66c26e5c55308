package network

import (
	"sync/atomic"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/outbox"
)

// A PE sends all that is for another host to one PE there, its gateway, which applies it to the memory of any PE of
// that host. The gateway has the sender's own local rank, if the host has that many. So the work is spread, and two gateways share a link.
type routes struct {
	table   outbox.Table
	hosts   [][]int32 // the PEs of each
	ownHost int
}

func (r *routes) layOut(pe *core.PE) {
	numbers := map[int32]int{}
	r.table.Routes = make([]outbox.HostRoute, pe.Size())
	for rank, name := range pe.Self().HostOf {
		host, known := numbers[name]
		if !known {
			host, numbers[name] = len(r.hosts), len(r.hosts)
			r.hosts = append(r.hosts, nil)
		}
		r.table.Routes[rank] = outbox.HostRoute{Host: uint16(host), LocalRank: uint16(len(r.hosts[host]))}
		r.hosts[host] = append(r.hosts[host], int32(rank))
	}
	r.table.Outboxes, r.ownHost = make([]atomic.Pointer[outbox.Outbox], len(r.hosts)), int(r.table.Routes[pe.Rank()].Host)
}

// Capabilities implements core.Transport. Each link keeps its order, and all that is for one PE takes the same link.
func (n *Network) Capabilities() core.Capabilities {
	near := n.local.Capabilities()
	can := core.Capabilities{NearDirect: near.NearDirect, KeepsOrder: near.KeepsOrder}
	if near.NearDirect { // or else the bindings are to call the transport for everything
		can.Outboxes = &n.table
	}
	return can
}

func (r *routes) localRankOf(rank int) int { return int(r.table.Routes[rank].LocalRank) }

// gatewayTo returns the peer through which this PE reaches a far one.
func (n *Network) gatewayTo(rank int) *peer {
	host := n.hosts[n.table.Routes[rank].Host]
	return n.peer(int(host[n.localRankOf(n.pe.Rank())%len(host)]))
}

// placeOf returns a far target's place in the heap of its host.
func (n *Network) placeOf(t core.Target) uint64 {
	return uint64(n.pe.Heap().PlaceOf(n.localRankOf(t.Rank), t.At))
}

// mostCallers returns at least how many PEs have this one as their gateway.
func (n *Network) mostCallers() int { return n.pe.Size()/len(n.hosts[n.ownHost]) + len(n.hosts) }
