package core

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/heap"
)

// ErrNoMemory is the cause of a failure to allocate.
var ErrNoMemory = errors.New("not enough memory")

// ErrElsewhere is the cause on the PEs where a collective call would have succeeded.
var ErrElsewhere = errors.New("it failed on another PE")

// maxAlign is the size of the largest page that processors offer.
const maxAlign = 1 << 30

// A Block is one allocation of symmetric memory, of the same size on every PE.
// Resizing makes a new Block, so that a stale reference can be told. Each is thus
// left to the collector, whose work grows with its size. So most is in the layout.
type Block struct {
	// Direct says that bindings may load and store the memory of a near PE. It
	// turns false when the block goes, so one test covers both.
	Direct bool
	// Counted is the same for bindings that tell the Counter.
	Counted bool
	goneFor uint16 // what ended it, in PE.causes
	index   uint32 // in PE.blocks
	// First and InARow are as in Neighbours. InARow is zero when the block is gone.
	First, InARow int
	PE            *PE
	*layout
	extent *heap.Extent // which the heap reuses once the block is gone
}

// Size returns how many bytes a live block has.
func (b *Block) Size() int { return b.extent.Bytes }

// In returns a live block's bytes on the PE that has the given local rank on this host.
func (b *Block) In(localRank int) []byte { return b.arena.Part(localRank, b.extent.Offset, b.Size()) }

// Toward returns the block through which a PE's copy is reached, and that copy's distance from the first near one.
// For a far PE the distance is zero: an address in the first near copy then only tells the offset.
func (b *Block) Toward(rank int) (via *Block, distance int) {
	if localRank := b.PE.LocalRank(rank); localRank >= 0 {
		return b, localRank * b.Stride
	}
	return b.far, 0
}

// Far is Toward for fast paths. It returns nil unless the PE is on another host, and there is nothing else to check.
func (b *Block) Far(rank int) *Block {
	if b != nil && b.InARow != 0 && uint(rank) < uint(len(b.PE.self.LocalRanks)) && b.PE.self.LocalRanks[rank] < 0 {
		return b.far
	}
	return nil
}

// Ref returns the address of the block's first byte.
func (b *Block) Ref() heap.Ref { return b.extent.Ref() }

// CheckLive panics if the block is gone. Every call that takes no fast path starts with it.
func (b *Block) CheckLive(call string) {
	if b.InARow == 0 {
		b.failAsGone(call)
	}
}

func (b *Block) failAsGone(call string) {
	panic(b.PE.Faultf(call, "memory used after %s", b.cause()))
}

// cause returns what ended a block that is gone.
func (b *Block) cause() string { return b.PE.causes.name(b.goneFor) }

// A Request asks for a block.
type Request struct {
	Size  int
	Align int  // a power of two, or zero for the usual
	Zero  bool // whether new memory must be zero
	Lazy  bool // whether to commit none of it before it is touched
	// Element is the type that a new block is for, if the binding knows one.
	Element *coll.Element
	// Refusal, if set, fails the request on every PE.
	Refusal error
}

// SetSize asks for n elements of the given size.
func (r *Request) SetSize(n, width int) {
	high, size := bits.Mul64(uint64(n), uint64(width))
	switch {
	case n < 0:
		r.Size, r.Refusal = n, fmt.Errorf("the length %d is negative", n)
	case high != 0 || int(size) < 0:
		r.Size, r.Refusal = -1, fmt.Errorf("%w: %d elements of %d bytes overflow", ErrNoMemory, n, width)
	default:
		r.Size = int(size)
	}
}

// refusal says why this PE cannot meet r, given that it frees so many bytes.
func (pe *PE) refusal(r *Request, freeing int) error {
	held := pe.self.Heap.Live() - freeing
	switch {
	case r.Refusal != nil:
		return r.Refusal
	case r.Align < 0 || r.Align&(r.Align-1) != 0 || r.Align > maxAlign:
		return fmt.Errorf("the alignment %d is not a power of two up to %d", r.Align, maxAlign)
	case int64(r.Size) > sys.Limit()-int64(held):
		return fmt.Errorf("%w: %d bytes asked for and %d in use, on a host that allows %d", ErrNoMemory, r.Size, held, sys.Limit())
	}
	return nil
}

// Alloc returns a new block. It is collective over the world, and a barrier.
// If it fails on one PE, it fails on all.
func (pe *PE) Alloc(call string, r *Request) (*Block, error) {
	if pe.self.Tools != nil {
		defer pe.Observe(event.Memory, call).End()
	}
	world := pe.world.group
	pe.quietBeforeRound(call)
	world.Enter(call)
	defer world.Leave()
	s := world.SignAlloc(r.Element, r.Size, r.Align)
	extent, err := pe.reserve(s, r)
	if err != nil {
		return nil, pe.Faultf(call, "%w", err)
	}
	b := pe.newBlock(call, extent)
	if pe.chaos != nil {
		if !r.Zero {
			poison(b.toPoison(0))
		}
		world.Agree(s, true) // after which peers may put
	}
	return b, nil
}

// reserve agrees on a request and takes room for it. Nothing changes until
// all PEs have agreed, so that their allocators stay in step.
func (pe *PE) reserve(s coll.Signature, r *Request) (*heap.Extent, error) {
	h, refusal := pe.self.Heap, pe.refusal(r, 0)
	var spot heap.Spot
	found := false
	if refusal == nil {
		if spot, found = h.Find(r.Size, r.alignment()); found && r.Zero {
			h.Zero(spot, r.Size) // before the barrier, after which peers may put
		}
	}
	err := pe.agree(s, refusal)
	if err != nil && found {
		h.Forgo(spot)
	} else if err == nil && !found {
		spot, err = pe.spotInNewArena(s, r, 0)
	}
	if err != nil {
		return nil, err
	}
	e := h.Take(spot)
	if !r.Lazy {
		h.Prepare(e)
	}
	return e, nil
}

func (r *Request) alignment() int { return max(r.Align, heap.Grain) }

// agree meets the other PEs, and returns an error if any of them has one.
func (pe *PE) agree(s coll.Signature, err error) error {
	if !pe.world.group.Agree(s, err == nil) && err == nil {
		return ErrElsewhere
	}
	return err
}

// Blocks come from Go's heap 1 KiB at a time, which halves their cost.
type blockBatch [21]Block

// Attach returns a Block for an extent that is in use and has none.
func (pe *PE) Attach(e *heap.Extent) *Block {
	b := pe.spareBlock
	if b != nil {
		pe.spareBlock = nil
	} else {
		if pe.leftOfBatch == 0 {
			pe.batch, pe.leftOfBatch = new(blockBatch), len(pe.batch)
		}
		pe.leftOfBatch--
		b = &pe.batch[pe.leftOfBatch]
	}
	b.Direct, b.First, b.InARow = pe.Can.NearDirect, pe.neighbours.First, pe.neighbours.InARow
	b.Counted = pe.counter != nil
	b.PE, b.layout, b.extent = pe, pe.layoutOf(e.Arena), e
	if pe.network != nil {
		b.addFar()
	}
	b.index, pe.blocks = uint32(len(pe.blocks)), append(pe.blocks, b)
	return b
}

func (pe *PE) newBlock(call string, e *heap.Extent) *Block {
	b := pe.Attach(e)
	if pe.network != nil {
		pe.network.BlockBegins(b.Ref(), b.Size())
	}
	if pe.self.Tools != nil {
		b.note(event.Allocated, call)
	}
	if pe.settings.Debug {
		pe.debugf("%s: allocation %d has %d bytes", call, e.Serial, b.Size())
	}
	return b
}

func (b *Block) note(kind event.StepKind, call string) {
	b.PE.self.Tools.Note(event.Step{Kind: kind, Call: call, Name: uint64(b.Ref()), Size: b.Size()})
}

// Resize returns a block of the size in r that starts with b's contents, and
// ends b. It is collective over the world, and a barrier. On failure b stays.
func (b *Block) Resize(call string, r *Request) (*Block, error) {
	pe := b.PE
	if pe.self.Tools != nil {
		defer pe.Observe(event.Memory, call).End()
	}
	world, h := b.enterWorld(call), pe.self.Heap
	defer world.Leave()

	extent, kept, refusal := b.extent, min(b.Size(), r.Size), pe.refusal(r, b.extent.Live())
	var spot heap.Spot
	inPlace, found := false, false
	if refusal == nil {
		spot, inPlace = h.FindInPlace(extent, kept, r.Size, r.Zero)
		if found = inPlace; !found {
			spot, found = h.FindToMove(r.Size, r.alignment())
		}
	}
	// After this round, no peer is still writing to the old block.
	s := coll.Signature{What: coll.What(coll.Resize), Bytes: r.Size, Detail: extent.Serial}
	err := pe.agree(s, refusal)
	if err != nil && found {
		h.Forgo(spot)
	} else if err == nil && !found {
		spot, err = pe.spotInNewArena(s, r, kept/4)
	}
	if err != nil {
		return nil, pe.Faultf(call, "%w", err)
	}
	b.end(call)
	if inPlace {
		left := b.toPoison(kept)
		h.ResizeInPlace(extent, spot)
		poison(left)
	} else {
		left := b.toPoison(0)
		extent = h.Move(extent, spot, r.Zero)
		poison(left)
	}
	resized := pe.newBlock(call, extent)
	if !r.Zero {
		poison(resized.toPoison(kept))
	}
	if !inPlace || pe.chaos != nil {
		world.Agree(s, true) // after which peers may use it
	}
	return resized, nil
}

// Free ends a block. It is collective over the world, and starts with a barrier.
func (b *Block) Free(call string) {
	if b.PE.self.Tools != nil {
		defer b.PE.Observe(event.Memory, call).End()
	}
	world := b.enterToFree(call)
	defer world.Leave()
	world.Agree(b.freeing(), true)
	b.Release(call)
}

// MeetToFree is the barrier of Free alone, for a caller that has more to do between that and Free.
func (b *Block) MeetToFree(call string) {
	world := b.enterToFree(call)
	defer world.Leave()
	world.Agree(b.freeing(), true)
}

func (b *Block) freeing() coll.Signature {
	return coll.Signature{What: coll.What(coll.Free), Detail: b.extent.Serial}
}

func (b *Block) enterToFree(call string) *coll.Group {
	if b.InARow == 0 && b.cause() == call {
		panic(b.PE.Faultf(call, "memory freed twice"))
	}
	return b.enterWorld(call)
}

// enterWorld starts a collective on the block.
func (b *Block) enterWorld(call string) *coll.Group {
	pe := b.PE
	pe.self.Waiter.CleanUps.RunPostponed(coll.WorldID) // which may end the block
	b.CheckLive(call)
	pe.quietBeforeRound(call)
	pe.world.group.Enter(call)
	return pe.world.group
}

// Release is the part of Free that follows the barrier.
func (b *Block) Release(cause string) {
	left := b.toPoison(0)
	b.drop(cause)
	poison(left) // only now, as the heap may have given the pages back
}

// Recycle follows Release or Resize, in a binding that keeps no reference to b.
func (b *Block) Recycle() { b.PE.spareBlock = b }

// Detach is for a binding that keeps only extents. The memory stays allocated, and b must not be used again.
func (b *Block) Detach() *heap.Extent {
	b.unlist()
	b.Recycle()
	return b.extent
}

func (b *Block) drop(cause string) {
	b.end(cause)
	b.PE.self.Heap.Free(b.extent)
}

func (b *Block) end(cause string) {
	b.unlist()
	b.goneFor, b.Direct, b.Counted, b.InARow = b.PE.causes.number(cause), false, false, 0
	if b.PE.self.Tools != nil {
		b.note(event.Freed, cause)
	}
	if b.far != nil {
		b.far.goneFor, b.far.InARow = b.goneFor, 0
		b.PE.network.BlockEnds(b.Ref())
	}
}

// Keep has the block outlast Finalize.
func (b *Block) Keep() {
	b.unlist()
	b.extent.Lasting = true
}

// dropBlocks frees what the program has left, detached or not.
func (pe *PE) dropBlocks(cause string) {
	for len(pe.blocks) > 0 {
		pe.blocks[len(pe.blocks)-1].drop(cause)
	}
	for _, e := range pe.self.Heap.Taken() {
		if !e.Lasting {
			pe.Attach(e).drop(cause)
		}
	}
}

func (b *Block) unlist() {
	pe := b.PE
	last := len(pe.blocks) - 1
	if moved := pe.blocks[last]; moved != b {
		pe.blocks[b.index], moved.index = moved, b.index
	}
	pe.blocks[last] = nil
	pe.blocks = pe.blocks[:last]
}
