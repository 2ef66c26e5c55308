package coll

import (
	"bytes"

	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
)

// Counts fit in the head of a contribution.
type Counts [headSize / 8]uint64

// Tally adds up the members' counts, in one round. All must give the same call, of which
// the first 16 bytes go in the signature. So a call that is built on others can start with this, to be named in a disagreement.
func (g *Group) Tally(call string, counts Counts) Counts {
	defer g.observe(call, event.None).End()
	g.Enter(call)
	defer g.Leave()
	s := Signature{What: What(Named)}
	copy(s.name(), call)
	data, add := mem.BytesOf(&counts), folder(folds.For(folds.Sum, folds.Uint64))
	a := g.across
	if a == nil {
		g.addUp(s, add, data)
		return counts
	}
	a.meet(s, 0, func() {
		a.local.addUp(s, add, data)
		if a.leads() {
			a.mine = append(a.mine, data...)
		}
	}, func(earlier, later []byte) { add.apply(earlier, earlier, later) })
	a.pass(0, data, a.mine)
	return counts
}

func (g *Group) addUp(s Signature, add folder, data []byte) {
	c := combiner{add, copy(g.nextPayload(len(data)), data)}
	g.combiningRound(s, 0, c)
	g.combine(c, data, g.top, nil)
}

// name returns where a signature of the kind Named has its name.
func (s *Signature) name() []byte { return mem.BytesOf(s)[mem.SizeOf[What]():] }

func (s Signature) callName() string {
	if s.What.kind() != Named {
		return s.What.kind().String()
	}
	return string(bytes.TrimRight(s.name(), "\x00"))
}
