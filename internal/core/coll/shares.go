package coll

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/host/heap"
)

const (
	// A member works through its share in tiles that stay in the first-level cache.
	tileSize = 8 << 10
	// A share costs a cache line of every member. So where members far outnumber the data's lines, they reduce in sections of this many.
	sectionSize = flatUpTo
)

// operands is the payload of a member in reduceInShares.
type operands struct{ dst, src ref }

func (g *Group) operandsOf(member int) *operands {
	if member == g.me { // a reader may have taken its contribution's cache line away
		return mem.As[operands](g.head[:])
	}
	return mem.As[operands](g.from(member).head[:])
}

// reduceInShares has each member reduce one share of the elements, reading
// from every member and writing to every member. A member whose data is not
// symmetric passes it through a buffer, and then all go a chunk at a time.
func (g *Group) reduceInShares(s Signature, fold folder, dst, src []byte) {
	dstAt, dstSymmetric := g.locate(dst)
	srcAt, srcSymmetric := g.locate(src)
	width := s.What.width()
	chunk := max(chunkSize/width, 1) * width
	// Shares are whole cache lines where the elements allow, so no two members write one.
	r := sharing{s: s, fold: fold, unit: max(heap.Grain/width, 1) * width, tile: max(tileSize/width, 1) * width, fanIn: g.members.Size}
	if s.What.kind() == Reduce && g.members.Size*r.unit > 2*len(src) {
		r.fanIn = sectionSize
	}
	for done := 0; done < len(src); done += r.n {
		r.n = min(chunk, len(src)-done)
		mine, at := flags(0), operands{dstAt + ref(done), srcAt + ref(done)}
		var buffer []byte
		if !dstSymmetric || !srcSymmetric {
			mine = flagStaged
			at.src, buffer = g.stage(r.n)
			at.dst = at.src
			copy(buffer, src[done:])
		}
		bring(g, at) // to each of the rounds that follow
		if g.round(s, mine)&flagStaged == 0 {
			r.n = len(src)
		}
		g.reduceChunk(&r)
		copy(dst[done:], buffer)
	}
}

// A sharing is a reduction of n bytes, at the operands that the members have brought.
type sharing struct {
	s             Signature
	fold          folder
	n, unit, tile int
	fanIn         int // the most operands in a section
}

// A pass works on sections of members that are a stride apart. It gathers a section's
// operands in the dst of its first member, or scatters the result from there, or both.
type pass struct {
	stride            int
	gathers, scatters bool
}

// reduceChunk gathers ever larger sections until one has all members, and scatters on the way back. Mostly the first has all.
func (g *Group) reduceChunk(r *sharing) {
	stride := 1
	for ; stride*r.fanIn < g.members.Size; stride *= r.fanIn {
		g.runPass(r, pass{stride: stride, gathers: true})
	}
	g.runPass(r, pass{stride: stride, gathers: true, scatters: true})
	for stride > 1 {
		stride /= r.fanIn
		g.runPass(r, pass{stride: stride, scatters: true})
	}
}

// runPass shares each section's work among the members within it. In a crowded job a round costs more than
// that saves. There a member has the same share of every section, so it need not wait between passes, and the bits are the same.
func (g *Group) runPass(r *sharing, p pass) {
	size, span, isCrowded := g.members.Size, p.stride*r.fanIn, g.self.Job.Crowded()
	first, end := 0, size
	if span < size && !isCrowded {
		first = g.me - g.me%span
		end = min(first+span, size)
	}
	units, place := (r.n+r.unit-1)/r.unit, g.me-first
	lo, hi := units*place/(end-first)*r.unit, min(units*(place+1)/(end-first)*r.unit, r.n)
	for ; lo < hi; lo += r.tile {
		for section := first; section < end; section += span {
			g.reduceTile(r, p, section, min(section+span, size), lo, min(r.tile, hi-lo))
		}
	}
	if !isCrowded || p.scatters && p.stride == 1 {
		g.round(r.s, 0)
	}
}

// reduceTile does a pass's work on n bytes at offset, for the members from first up to end. It reads
// a member's src before it writes that member's dst, as they may be the same.
func (g *Group) reduceTile(r *sharing, p pass, first, end, offset, n int) {
	dstOf := func(member int) []byte { return g.resolve(member, g.operandsOf(member).dst+ref(offset), n) }
	srcOf := func(member int) []byte {
		if p.stride > 1 {
			return dstOf(member)
		}
		return g.resolve(member, g.operandsOf(member).src+ref(offset), n)
	}
	kind, result := r.s.What.kind(), dstOf(first)
	if p.gathers {
		sofar := srcOf(first)
		if kind != Reduce || end-first == 1 {
			copy(result, sofar)
		}
		for member := first + p.stride; member < end; member += p.stride {
			if kind != Reduce {
				result = dstOf(member)
			}
			r.fold.apply(result, sofar, srcOf(member))
			sofar = result
		}
	}
	switch {
	case kind == Reduce && p.scatters:
		for member := first + p.stride; member < end; member += p.stride {
			copy(dstOf(member), result)
		}
	case kind == ExclusiveScan:
		for member := end - 1; member > 0; member-- {
			copy(dstOf(member), dstOf(member-1))
		}
		clear(dstOf(0))
	}
}
