package coll

import (
	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/host/heap"
)

const (
	// While the operands together are at most this, each member reduces
	// all of them, which saves the second round.
	redundantUpTo = 8 << 10
	// A member works through its share in tiles that stay in the first-level cache.
	tileSize = 8 << 10
)

type folder folds.Func

func (f folder) apply(dst, a, b []byte) { f(borrow.Hide(dst), borrow.Hide(a), borrow.Hide(b)) }

// Reduce combines the members' src element by element with f, into dst. By
// the kind, that is a reduction or a scan. Op names f, and is zero for the user's own.
//
// Operands are combined in member order, and grouped in a way that depends
// only on the sizes of the team and the data. So floats come out the same on
// every member and in every run.
func (g *Group) Reduce(call string, kind Kind, e *Element, op folds.Op, f folds.Func, dst, src []byte) {
	defer g.observe(call, len(src)).End()
	g.Enter(call)
	defer g.Leave()
	g.uses(dst[:len(src)], src)
	if g.self.Tools != nil {
		first := 0
		if kind != Reduce {
			first = g.me
		}
		defer g.endMeasuring(g.beginMeasuringSpread(first, len(src)))
	}
	s, fold := g.sign(kind, e, len(src), 0), folder(f)
	s.What |= What(op) << opShift
	if g.across != nil {
		g.across.reduce(s, fold, dst[:len(src)], src)
	} else {
		g.reduce(s, fold, dst, src)
	}
}

func (g *Group) reduce(s Signature, fold folder, dst, src []byte) {
	switch n := len(src); {
	case n == 0:
		g.round(s, 0)
	case g.members.Size == 1 && s.What.kind() != ExclusiveScan:
		move(dst, src)
	case n <= heap.Grain || n <= payloadSize && n*g.operandsOf(s.What.kind()) <= redundantUpTo: // no share is less than a grain
		g.reduceSmall(s, fold, dst[:n], src)
	default:
		g.reduceInShares(s, fold, dst[:n], apart(src, dst[:n], 0))
	}
}

// operandsOf returns the most payloads that a member reads in reduceSmall.
func (g *Group) operandsOf(kind Kind) int {
	if kind == Reduce {
		return len(g.top)
	}
	return g.members.Size
}

// operands is the payload of a member in reduceInShares.
type operands struct{ dst, src ref }

// reduceInShares has each member reduce one share of the elements, reading
// from every member and writing to every member. A member whose data is not
// symmetric passes it through a buffer, and then all go a chunk at a time.
func (g *Group) reduceInShares(s Signature, fold folder, dst, src []byte) {
	dstAt, dstSymmetric := g.locate(dst)
	srcAt, srcSymmetric := g.locate(src)
	width := s.What.width()
	chunk := max(chunkSize/width, 1) * width
	for done := 0; done < len(src); {
		n := min(chunk, len(src)-done)
		mine, at := flags(0), operands{dstAt + ref(done), srcAt + ref(done)}
		var buffer []byte
		if !dstSymmetric || !srcSymmetric {
			mine = flagStaged
			at.src, buffer = g.stage(n)
			at.dst = at.src
			copy(buffer, src[done:])
		}
		bring(g, at)
		if g.round(s, mine)&flagStaged == 0 {
			n = len(src)
		}

		// Shares are whole cache lines where the elements allow, so no two members write one.
		unit := max(heap.Grain/width, 1) * width
		units := (n + unit - 1) / unit
		lo, hi := units*g.me/g.members.Size*unit, min(units*(g.me+1)/g.members.Size*unit, n)
		for tile := max(tileSize/width, 1) * width; lo < hi; lo += tile {
			g.reduceTile(s.What.kind(), fold, lo, min(tile, hi-lo))
		}

		g.round(s, 0)
		copy(dst[done:], buffer)
		done += n
	}
}

// reduceTile computes n bytes at offset of every member's result. It reads a
// member's src before it writes that member's dst, as they may be the same.
func (g *Group) reduceTile(kind Kind, fold folder, offset, n int) {
	dstOf := func(member int) []byte {
		return g.resolve(member, brought[operands](g, member).dst+ref(offset), n)
	}
	srcOf := func(member int) []byte {
		return g.resolve(member, brought[operands](g, member).src+ref(offset), n)
	}
	size, sofar := g.members.Size, srcOf(0)
	if kind != Reduce {
		copy(dstOf(0), sofar)
	}
	for member := 1; member < size; member++ {
		result := dstOf(member)
		if kind == Reduce {
			result = dstOf(0)
		}
		fold.apply(result, sofar, srcOf(member))
		sofar = result
	}
	switch kind {
	case Reduce:
		for member := 1; member < size; member++ {
			copy(dstOf(member), sofar)
		}
	case ExclusiveScan:
		for member := size - 1; member > 0; member-- {
			copy(dstOf(member), dstOf(member-1))
		}
		clear(dstOf(0))
	}
}
