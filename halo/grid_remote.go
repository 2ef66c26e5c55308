package halo

import "github.com/farside/farside/shmem"

// Get fills the start of dst, in row-major order, with the cells from lo up to but not including hi, whichever PEs own them.
// In a periodic dimension, the box may reach past the grid's edge.
//
// Get is one-sided: the owners take no part, so a barrier must come between it and their writes.
func (g *Grid[T]) Get(dst []T, lo, hi []int) {
	g.eachStripe("Get", len(dst), box{lo, hi}, func(cells shmem.Remote[T], theirs, mine stripe) {
		for i := range mine.count {
			cells.GetNBI(theirs.start+i*theirs.stride, dst[mine.start+i*mine.stride:][:mine.length])
		}
	})
	g.pe.Quiet()
}

// Put is the mirror of [Grid.Get]. It writes the owners' cells, and ghosts follow at the next exchange.
//
// On return src may be reused, but the data may still be in transit; [shmem.PE.Quiet] or [shmem.PE.Barrier] completes it.
func (g *Grid[T]) Put(src []T, lo, hi []int) {
	g.eachStripe("Put", len(src), box{lo, hi}, func(cells shmem.Remote[T], theirs, mine stripe) {
		cells.PutBlocks(theirs.start, theirs.stride, src[mine.start:], mine.stride, mine.length, mine.count)
	})
}

// eachStripe calls move for the stripes of a box, as they lie at their owner and in a buffer of so many cells.
func (g *Grid[T]) eachStripe(method string, buffer int, b box, move func(cells shmem.Remote[T], theirs, mine stripe)) {
	g.checkLive(method)
	if len(b.lo) != len(g.layout) || len(b.hi) != len(g.layout) {
		panic(g.misuse(method, "the box from %v to %v does not have %d dimensions", b.lo, b.hi, len(g.layout)))
	}
	for d, a := range g.layout {
		if b.lo[d] > b.hi[d] || (!a.isPeriodic || a.length == 0) && (b.lo[d] < 0 || b.hi[d] > a.length) {
			panic(g.misuse(method, "the box from %v to %v is not within a grid of shape %v", b.lo, b.hi, g.Shape()))
		}
	}
	if b.volume() > buffer {
		panic(g.misuse(method, "the slice has %d elements, and the box from %v to %v has %d", buffer, b.lo, b.hi, b.volume()))
	} else if b.volume() == 0 {
		return
	}
	for p := range g.layout.partsOf(b) {
		mine := p.stripesIn(b)
		for i, theirs := range p.home.stripesIn(g.framedOf(p.owner)) {
			move(g.memory.On(p.owner), theirs, mine[i])
		}
	}
}
