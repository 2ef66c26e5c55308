package coll

import (
	"bytes"

	"github.com/farside/farside/internal/host/job"
)

// An agreement is what some members that follow each other have brought to a call.
type agreement struct {
	first, other         Signature // other is the first that differs
	firstRank, otherRank int32     // otherRank is -1 if none does
	flags                flags
	size                 int // of the data that goes with it
}

func (v agreement) agreed() bool { return v.otherRank < 0 }

func (v agreement) then(later agreement) agreement {
	switch {
	case !v.agreed():
	case !later.first.matches(v.first):
		v.other, v.otherRank = later.first, later.firstRank
	default:
		v.other, v.otherRank = later.other, later.otherRank
	}
	v.flags |= later.flags
	return v
}

// agreement compares the members' signatures in a round that is complete.
func (g *Group) agreement() (v agreement) {
	for member := range g.levels[0] {
		own := agreement{first: g.levels[0][member].contributions[g.own.round&1].signature, firstRank: int32(g.members.Rank(member)), otherRank: -1}
		if member == 0 {
			v = own
		}
		v = v.then(own)
	}
	return v
}

// disagreement returns the fault of a member that brought s to a round on which
// not all agreed. Every member calls it, with the same agreement.
func (g *Group) disagreement(s Signature, v agreement) error {
	if v.agreed() {
		return g.fault("the team's shared state is damaged")
	}
	other, rank := v.first, int(v.firstRank)
	if s.matches(other) {
		other, rank = v.other, int(v.otherRank)
	}
	cause := s.contrast(other, rank)
	if v.first.differsInType(v.other) {
		name := g.typeNameOf(g.members.Index(rank))
		if s.differsInType(other) {
			cause = differ("element types", g.typeName, name, rank)
			if name == g.typeName {
				cause += ", which declares it otherwise"
			}
		}
	}
	fault := job.Faultf(g.self.Rank, g.call, "%s", cause)
	g.self.Waiter.HoldBack(fault)
	return fault
}

// typeNameOf is a collective of its own, as a signature has no room for names.
func (g *Group) typeNameOf(member int) string {
	const room = 256
	own, all := make([]byte, room), make([]byte, room*g.members.Size)
	copy(own, g.typeName)
	g.collect(Signature{}, own, func(int) []byte { return all })
	return string(bytes.TrimRight(all[member*room:][:room], "\x00"))
}
