package coll

import "github.com/farside/farside/internal/base/mem"

// A collective whose data fits in the payload takes one round. A member takes its own
// part from its source, as a reader may have taken the payload's cache lines away.
//
// capi/src/calls has the same steps, for C.

func (g *Group) broadcastSmall(s Signature, root int, dst, src []byte) {
	copy(g.nextPayload(s.Bytes), src)
	g.round(s, 0)
	if g.me != root {
		src = g.from(root).payload(s.Bytes)
	}
	move(dst, src)
}

func (g *Group) collectSmall(s Signature, dst, src []byte) {
	n := copy(g.nextPayload(len(src)), src)
	g.round(s, 0)
	for member := range g.members.Size {
		if member == g.me {
			move(dst[member*n:], src)
		} else {
			copy(dst[member*n:], g.from(member).payload(n))
		}
	}
}

// allToAllSmall leaves the member's own part out of its payload.
func (g *Group) allToAllSmall(s Signature, dst, src []byte) {
	n, out := s.Bytes, g.nextPayload(len(src)-s.Bytes)
	copy(out[copy(out, src[:g.me*n]):], src[(g.me+1)*n:])
	g.round(s, 0)
	move(dst[g.me*n:], src[g.me*n:][:n])
	for member := range g.members.Size {
		if member < g.me {
			copy(dst[member*n:], g.from(member).payload(len(out))[(g.me-1)*n:][:n])
		} else if member > g.me {
			copy(dst[member*n:], g.from(member).payload(len(out))[g.me*n:][:n])
		}
	}
}

// reduceSmall has each member combine the operands that its result needs.
func (g *Group) reduceSmall(s Signature, fold folder, dst, src []byte) {
	c := combiner{fold, copy(g.nextPayload(len(src)), src)}
	if mem.Overlap(src, dst) {
		src = nil
	}
	g.combiningRound(s, 0, c)
	if s.What.kind() == Reduce {
		g.combine(c, dst, g.top, src)
		return
	}
	end := g.me
	if s.What.kind() == InclusiveScan {
		end++
	}
	switch {
	case end == 0:
		clear(dst)
	case g.tree != nil:
		g.combineFirst(end, c, dst)
	default:
		g.combine(c, dst, g.top[:end], src)
	}
}
