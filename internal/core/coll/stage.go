package coll

import (
	"math/bits"

	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
)

const (
	// Private data reaches the other members through a buffer, this much in a
	// round. Two such buffers fit a core's second-level cache.
	chunkSize = 128 << 10
	// Symmetric data is read where it lies, at the price of one more round.
	// That pays from these sizes on.
	inPlaceFrom        = payloadSize + 1
	inPlaceFromCrowded = 64 << 10
)

// A buffer is a member's room in the job's pool for one round's data.
type buffer struct {
	offset job.Offset
	bytes  []byte
}

// A ref tells other members where data is: in the pool, or with inHeap set in
// the owner's symmetric memory. Zero is nowhere.
type ref uint64

const inHeap ref = 1 << 63

// stage returns n bytes that the other members can read after the next round.
func (g *Group) stage(n int) (ref, []byte) {
	b := &g.buffers[(g.own.round+1)&1]
	if len(b.bytes) < n {
		g.dropBuffer(b)
		var err error
		if b.offset, b.bytes, err = g.self.Job.Take(1 << bits.Len(uint(max(n, 256)-1))); err != nil {
			panic(g.fault("%w", err))
		}
	}
	return ref(b.offset), b.bytes[:n]
}

func (g *Group) dropBuffer(b *buffer) {
	if b.bytes != nil {
		g.self.Job.Return(b.offset, b.bytes)
	}
	*b = buffer{}
}

type parkedBuffer struct {
	offset job.Offset
	size   int
}

func (g *Group) park() {
	for i, b := range g.buffers {
		g.own.parked[i], g.buffers[i] = parkedBuffer{b.offset, len(b.bytes)}, buffer{}
	}
}

func (g *Group) unpark() error {
	for i, b := range g.own.parked {
		if b.offset == 0 {
			continue
		}
		bytes, err := g.self.Job.Bytes(b.offset, b.size)
		if err != nil {
			return err
		}
		g.own.parked[i], g.buffers[i] = parkedBuffer{}, buffer{b.offset, bytes}
	}
	return nil
}

// locate returns a ref to data if the others should read it where it lies.
func (g *Group) locate(data []byte) (ref, bool) {
	if len(data) < inPlaceFrom || len(data) < inPlaceFromCrowded && g.self.Job.Crowded() {
		return 0, false
	}
	at, ok := g.self.Heap.Locate(data)
	return inHeap | ref(at), ok
}

// resolve returns the n bytes at a member's ref.
func (g *Group) resolve(member int, at ref, n int) []byte {
	if at&inHeap != 0 {
		return g.self.Heap.Resolve(g.self.LocalRank(g.members.rank(member)), heap.Ref(at&^inHeap), n)
	}
	b, err := g.self.Job.Bytes(job.Offset(at), n)
	if err != nil {
		panic(g.fault("%w", err))
	}
	return b
}
