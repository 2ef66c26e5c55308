package core

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/core/outbox"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
)

// A layout says how a block's copies are reached. It never changes. On one host, the blocks of an arena share one.
type layout struct {
	// Stride is the distance from one near PE's copy to the next.
	Stride int
	// Own is the distance from the first near PE's copy to this PE's.
	Own int
	// PEInfos holds each PE's doorbell, which follows an atomic update.
	PEInfos []job.PEInfo

	// Outboxes is set in a block that stands for one on other hosts, if bindings may post there. An
	// address in the first near copy, added to ToRef, then gives the heap.Ref. InARow must not be zero.
	Outboxes *outbox.Table
	ToRef    uintptr
	// Counter, unless it is nil, must be told of what is posted there, and of what Block.Counted allows.
	Counter event.Counter

	arena *heap.Arena
	far   *Block // stands for the block on other hosts, and is never Direct; nil if there are none
}

func (pe *PE) layoutOf(a *heap.Arena) *layout {
	if i := a.Index(); i < len(pe.layouts) && pe.layouts[i].arena == a {
		return pe.layouts[i]
	}
	l := &layout{Stride: a.Stride, Own: pe.LocalRank(pe.Rank()) * a.Stride, PEInfos: pe.self.Job.PEInfos(), Counter: pe.counter, arena: a}
	for len(pe.layouts) <= a.Index() {
		pe.layouts = append(pe.layouts, l) // which no other arena will take for its own
	}
	pe.layouts[a.Index()] = l
	return l
}

// addFar gives a new block the one that stands for it on other hosts.
func (b *Block) addFar() {
	own := &struct {
		nearLayout, farLayout layout
		far                   Block
	}{*b.layout, *b.layout, *b}
	own.farLayout.Outboxes, own.farLayout.ToRef = b.PE.Can.Outboxes, uintptr(b.Ref())-mem.Address(b.arena.All[b.extent.Offset:])
	if b.Counter != nil {
		own.farLayout.Outboxes = b.PE.beneath.Outboxes
	}
	own.far.Direct, own.far.Counted, own.far.layout = false, false, &own.farLayout
	own.nearLayout.far, b.layout = &own.far, &own.nearLayout
}
