package coll

import (
	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/host/heap"
)

// While the operands together are at most this, each member reduces all of them, which saves the second round.
const redundantUpTo = 8 << 10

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
	g.reduceAnywhere(s, fold, dst, src)
}

func (g *Group) reduceAnywhere(s Signature, fold folder, dst, src []byte) {
	if g.across != nil {
		g.across.reduce(s, fold, dst[:len(src)], src)
	} else {
		g.reduce(s, fold, dst, src)
	}
}

func (g *Group) reducesInOneRound(n int) bool {
	return n <= heap.Grain || n <= payloadSize && (g.tree != nil || n*g.members.Size <= redundantUpTo) // no share is less than a grain
}

func (g *Group) reduce(s Signature, fold folder, dst, src []byte) {
	switch n := len(src); {
	case n == 0:
		g.round(s, 0)
	case g.members.Size == 1 && s.What.kind() != ExclusiveScan:
		move(dst, src)
	case g.reducesInOneRound(n):
		g.reduceSmall(s, fold, dst[:n], src)
	default:
		g.reduceInShares(s, fold, dst[:n], apart(src, dst[:n], 0))
	}
}
