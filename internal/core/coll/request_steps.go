package coll

import "github.com/farside/farside/internal/base/atom"

// A request runs the algorithm of its blocking form, on the queue's twin. Where the other members need just one
// thing of the caller, a contribution or a message, that leaves first. The rest can then wait for the caller's Wait.

// canBegin reports whether a request is of that sort.
func (q *Queue) canBegin(r *Request) bool {
	g, n := q.twin, r.s.Bytes
	switch kind := r.s.What.kind(); {
	case kind == Barrier:
		return g.across == nil && q.Quiet == nil
	case g.across != nil:
		return kind == Reduce && g.members.Size == 2 && g.across.reducesInOneMeeting(n)
	case kind == Reduce:
		return g.reducesInOneRound(n)
	case kind == AllToAll:
		return len(r.src)-n <= payloadSize
	default:
		return n <= payloadSize
	}
}

// begin gives the other members that one thing. It waits for none of them.
func (q *Queue) begin(r *Request) {
	g := q.twin
	g.call, r.hasBegun = r.call, true
	switch {
	case g.across != nil:
		g.across.tellAhead(r.s, r.src)
		return
	case r.s.What.kind() == AllToAll:
		g.bringParts(r.s.Bytes, r.src)
	default:
		copy(g.nextPayload(r.s.Bytes), r.src)
	}
	g.publish(r.s, 0, r.combiner())
	// The last member to arrive wakes the others, and cannot leave that to complete.
	atom.FullFence() // pairs with sys.Arm in package wait, and with this fence in the other members
	if doorbell := &g.areaHeader.doorbells[g.own.round&1]; doorbell.Load()&1 != 0 && g.hasOutcome() {
		g.wake(doorbell, 0, g.members.Size)
	}
}

// hasOutcome reports whether complete would not wait.
func (g *Group) hasOutcome() bool {
	for i := range g.top {
		if !g.top[i].contributions[g.own.round&1].arrived(g.own.round) {
			return false
		}
	}
	return true
}

func (r *Request) combiner() combiner {
	if r.s.Bytes == 0 || r.fold == nil {
		return combiner{}
	}
	return combiner{r.fold, r.s.Bytes}
}

// isDue reports whether finish would not block.
func (q *Queue) isDue(r *Request) bool {
	g := q.twin
	if !r.hasBegun || g.across != nil || !g.hasOutcome() {
		return false
	}
	for i := range g.top {
		in := &g.top[i].contributions[g.own.round&1]
		if !in.signature.matches(r.s) || in.flags()&flagDisagree != 0 {
			return false
		}
	}
	return true
}

// finish does all that is left of a request.
func (q *Queue) finish(r *Request) {
	g := q.twin
	g.call, g.subject.text = r.call, r.element.Name
	if r.hasBegun && g.across == nil {
		g.endRound()
		g.take(r)
		return
	}
	switch r.s.What.kind() {
	case Barrier:
		if q.Quiet != nil {
			q.Quiet(r.call)
		}
		g.Agree(r.s, true)
	case Broadcast:
		g.broadcast(r.s, r.root(), r.dst, r.src)
	case FixedCollect:
		g.fixedCollect(r.s, r.dst, r.src)
	case AllToAll:
		g.allToAll(r.s, r.dst, r.src)
	default:
		g.reduceAnywhere(r.s, r.fold, r.dst, r.src)
	}
}

// take stores the result of a request that needed one round.
func (g *Group) take(r *Request) {
	switch kind := r.s.What.kind(); {
	case r.s.Bytes == 0:
	case kind == Broadcast:
		g.takeBroadcast(r.s.Bytes, r.root(), r.dst, r.src)
	case kind == FixedCollect:
		g.takeCollected(r.dst, r.src)
	case kind == AllToAll:
		g.takeParts(r.s.Bytes, r.dst, r.src)
	default:
		g.takeReduced(r.s, r.combiner(), r.dst, r.src)
	}
}
