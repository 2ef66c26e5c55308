package coll

import "errors"

// A subjectError is the cause of a fault in which the members make the same call, but on different things.
type subjectError string

func (e subjectError) Error() string { return string(e) }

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
	isSubject := v.first.differsInSubject(v.other)
	if s.matches(other) || !isSubject && s.differsInSubject(other) {
		other, rank = v.other, int(v.otherRank)
	}
	cause := errors.New(s.contrast(other, rank))
	if isSubject {
		theirs := g.subjectOf(g.members.Index(rank))
		if s.differsInSubject(other) {
			cause = g.contrastSubjects(s, theirs, rank)
		}
	}
	// Some member may be in a deferred clean-up, with an error that is the real cause. That error ends the job before this
	// further round is over, as such a member joins it only at its next call.
	call, fault := g.call, g.fault("%w", cause)
	g.self.Waiter.GiveWay(fault, func() { g.Barrier(call, 0) })
	g.Agree(Signature{}, true)
	return fault
}

func (g *Group) contrastSubjects(s Signature, theirs string, rank int) subjectError {
	plural := "element types"
	if s.What.kind() == Named {
		plural = g.subject.plural
	}
	text := differ(plural, g.subject.text, theirs, rank)
	if theirs == g.subject.text {
		text += ", which declares it otherwise"
	}
	return subjectError(text)
}

// subjectOf is a collective of its own.
func (g *Group) subjectOf(member int) string {
	g.Tell(Signature{}, uint64(len(g.subject.text)), true)
	start, length := 0, int(g.Told(member))
	for earlier := range member {
		start += int(g.Told(earlier))
	}
	var all []byte
	g.collect(Signature{}, []byte(g.subject.text), func(total int) []byte {
		if all == nil {
			all = make([]byte, total)
		}
		return all
	})
	return string(all[start:][:length])
}
