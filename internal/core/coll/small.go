package coll

import "github.com/farside/farside/internal/base/mem"

// A collective whose data fits in the payload takes one round. A member takes its own
// part from its source, as a reader may have taken the payload's cache lines away.
// What follows the round is a function of its own, which a Request calls later.
//
// capi/src/calls has the same steps, for C.

func (g *Group) broadcastSmall(s Signature, root int, dst, src []byte) {
	copy(g.nextPayload(s.Bytes), src)
	g.round(s, 0)
	g.takeBroadcast(s.Bytes, root, dst, src)
}

func (g *Group) takeBroadcast(n, root int, dst, src []byte) {
	if g.me != root {
		src = g.from(root).payload(n)
	}
	move(dst, src)
}

func (g *Group) collectSmall(s Signature, dst, src []byte) {
	copy(g.nextPayload(len(src)), src)
	g.round(s, 0)
	g.takeCollected(dst, src)
}

func (g *Group) takeCollected(dst, src []byte) {
	n := len(src)
	for member := range g.members.Size {
		if member == g.me {
			move(dst[member*n:], src)
		} else {
			copy(dst[member*n:], g.from(member).payload(n))
		}
	}
}

func (g *Group) allToAllSmall(s Signature, dst, src []byte) {
	g.bringParts(s.Bytes, src)
	g.round(s, 0)
	g.takeParts(s.Bytes, dst, src)
}

// bringParts leaves the member's own part out of its payload.
func (g *Group) bringParts(n int, src []byte) {
	out := g.nextPayload(len(src) - n)
	copy(out[copy(out, src[:g.me*n]):], src[(g.me+1)*n:])
}

func (g *Group) takeParts(n int, dst, src []byte) {
	move(dst[g.me*n:], src[g.me*n:][:n])
	for member := range g.members.Size {
		if member < g.me {
			copy(dst[member*n:], g.from(member).payload(len(src) - n)[(g.me-1)*n:][:n])
		} else if member > g.me {
			copy(dst[member*n:], g.from(member).payload(len(src) - n)[g.me*n:][:n])
		}
	}
}

// reduceSmall has each member combine the operands that its result needs.
func (g *Group) reduceSmall(s Signature, fold folder, dst, src []byte) {
	c := combiner{fold, copy(g.nextPayload(len(src)), src)}
	g.combiningRound(s, 0, c)
	g.takeReduced(s, c, dst, src)
}

func (g *Group) takeReduced(s Signature, c combiner, dst, src []byte) {
	if mem.Overlap(src, dst) {
		src = nil
	}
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
