package coll

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// Flags ride in the low bits of a stamp. A round returns the OR of all members' flags.
type flags uint64

const (
	flagDisagree flags = 1 << iota // set by a node whose children's signatures differ
	flagFailed                     // a member cannot do what was asked
	flagMore                       // a member needs another round
	flagLent                       // a member's data is read where it lies, so another round must say that all have
	flagStaged                     // a member's data is in a buffer, a part at a time

	flagBits = 8
)

// A combiner lets the tree reduce the first n bytes of the payloads on its way up.
type combiner struct {
	fold folder
	n    int
}

func (s *contribution) payload(n int) []byte {
	if n <= headSize {
		return s.head[:n]
	}
	return s.body[:n]
}

// nextPayload returns the payload of n bytes that the next round will publish.
func (g *Group) nextPayload(n int) []byte {
	if n <= headSize {
		return g.head[:n]
	}
	return g.next().body[:n]
}

func (g *Group) next() *contribution { return &g.own.contributions[(g.own.round+1)&1] }

// from returns what a member published in the last round. It stays valid until the caller's next round.
func (g *Group) from(member int) *contribution {
	return &g.levels[0][member].contributions[g.own.round&1]
}

// bring makes v the payload of the next round, and brought returns a member's in the last.
func bring[T any](g *Group, v T) { *mem.As[T](g.nextPayload(mem.SizeOf[T]())) = v }

func brought[T any](g *Group, member int) T {
	return *mem.As[T](g.from(member).payload(mem.SizeOf[T]()))
}

// Barrier waits for all members. What each stored before is visible to all after.
func (g *Group) Barrier(call string, kind Kind) {
	g.Enter(call)
	if g.across != nil {
		defer g.Leave()
		g.across.meet(Signature{What: What(kind)}, 0, nil, nil)
		return
	}
	g.publish(Signature{What: What(kind)}, 0, combiner{})
	if _, agreed := g.complete(); !agreed {
		defer g.Leave()
		panic(g.disagreement(g.signature, g.agreement()))
	}
	g.Leave()
}

// Agree is a barrier, between Enter and Leave, at which all members must give
// the same signature. It reports whether all of them passed ok.
func (g *Group) Agree(s Signature, ok bool) bool {
	if g.across != nil {
		return g.across.meet(s, failedUnless(ok), nil, nil).flags&flagFailed == 0
	}
	return g.round(s, failedUnless(ok))&flagFailed == 0
}

func failedUnless(ok bool) flags {
	if ok {
		return 0
	}
	return flagFailed
}

// Tell is Agree with a word for the other members, which they read with Told.
func (g *Group) Tell(s Signature, word uint64, ok bool) bool {
	if g.across != nil {
		return g.across.tell(s, word, failedUnless(ok))&flagFailed == 0
	}
	bring(g, word)
	return g.Agree(s, ok)
}

// Told returns the word that a member gave to the Tell just past.
func (g *Group) Told(member int) uint64 {
	if g.across != nil {
		return g.across.told[member]
	}
	return brought[uint64](g, member)
}

func (g *Group) round(s Signature, mine flags) flags { return g.combiningRound(s, mine, combiner{}) }

func (g *Group) combiningRound(s Signature, mine flags, c combiner) flags {
	g.publish(s, mine, c)
	g.beginWaiting()
	all, agreed := g.complete()
	g.endWaiting()
	if !agreed {
		panic(g.disagreement(s, g.agreement()))
	}
	return all
}

// publish starts a round.
func (g *Group) publish(s Signature, mine flags, c combiner) {
	round := g.own.round + 1
	g.own.round = round
	if race.Enabled {
		race.Release(&g.tokens[round&1])
	}
	out := &g.own.contributions[round&1]
	g.signature, g.flags = s, mine
	out.signature, out.head = s, g.head
	// Publishes the contribution and all earlier stores; pairs with the load in arrived.
	atom.StoreRelease64(&out.stamp, round<<flagBits|uint64(mine))
	if g.tree != nil {
		g.climb(round, c)
	}
}

// endRound is complete for a round that carries no flags. It panics if the members disagree.
func (g *Group) endRound() {
	if _, agreed := g.complete(); !agreed {
		panic(g.disagreement(g.signature, g.agreement()))
	}
}

// complete waits for the end of the round that publish started.
func (g *Group) complete() (all flags, agreed bool) {
	round, s := g.own.round, g.signature
	all, agreed = g.flags, true
	if g.tree != nil {
		g.descend(round)
	}
	for i := range g.top {
		if &g.top[i] == g.own { // a reader may have taken its cache line away
			continue
		}
		in := &g.top[i].contributions[round&1]
		if !in.arrived(round) && !g.comesSoon(in, round) {
			g.await(&g.areaHeader.doorbells[round&1], func() bool { return in.arrived(round) })
		}
		all |= in.flags()
		agreed = agreed && in.signature.matches(s)
	}
	if g.tree == nil { // anyone may have been the last to arrive
		g.wake(&g.areaHeader.doorbells[round&1], 0, g.members.Size)
	}
	if race.Enabled {
		race.Acquire(&g.tokens[round&1])
	}
	return all, agreed && all&flagDisagree == 0
}

// briefTurns of spinning see a member come that was only a few cache misses behind.
const briefTurns = 32

// comesSoon spins for a contribution. To start and end a wait takes a third as long as a round among PEs that are in step.
func (g *Group) comesSoon(in *contribution, round uint64) bool {
	if g.self.ErrandsIn(g.id) != nil {
		return false
	}
	for range min(g.self.Waiter.SpinTurnsNow(), briefTurns) {
		atom.Relax()
		if in.arrived(round) {
			return true
		}
	}
	return false
}

// wake follows a stamp for which the members from first up to end may sleep.
func (g *Group) wake(doorbell *atomic.Uint32, first, end int) {
	atom.FullFence() // pairs with sys.Arm in package wait
	if sys.Ring(doorbell) && g.self.Waiter.HasPorter() {
		g.ringMembers(first, end)
	}
}

func (s *contribution) arrived(round uint64) bool { return s.stamp.Load()>>flagBits == round }

func (s *contribution) flags() flags { return flags(s.stamp.Load() & (1<<flagBits - 1)) }

// combine folds the payloads of nodes into dst, in order. Own, unless it is nil, has the caller's payload.
func (g *Group) combine(c combiner, dst []byte, nodes []node, own []byte) {
	var sofar []byte
	for i := range nodes {
		operand := nodes[i].contributions[g.own.round&1].payload(c.n)
		if &nodes[i] == g.own && own != nil {
			operand = own
		}
		if i > 0 {
			c.fold.apply(dst, sofar, operand)
			operand = dst
		}
		sofar = operand
	}
	if len(nodes) == 1 {
		copy(dst, sofar)
	}
}

// await returns when a contribution to the caller's round has arrived. It ends the job if a member can never come.
func (g *Group) await(doorbell *atomic.Uint32, hasArrived func() bool) {
	call := wait.Call{Name: g.call, Kind: g.waitKind(), Near: true, Errands: g.self.ErrandsIn(g.id)}
	call.Doorbell = doorbell
	_ = g.self.Waiter.Until(&call, hasArrived, // which has no context to fail with
		func() (string, job.Meeting) { return "", g.meeting() },
		func(lasted time.Duration) string {
			g.bypassRelay()
			return g.checkMembers(g.own.round, lasted)
		})
}

// meeting names the round that the caller is in.
func (g *Group) meeting() job.Meeting {
	if g.whole != nil {
		g = g.whole
	}
	m := job.Meeting{Team: g.id, Round: g.own.round, Start: g.members.Start, Stride: g.members.Stride, Size: g.members.Size}
	if g.members.Among != nil {
		m.Start, m.Stride = int(g.list), 0
	}
	return m
}

func (g *Group) waitKind() wait.Kind {
	if g.finalizing || g.signature.What.kind() == Finalize {
		return wait.Final
	}
	return wait.Collective
}

// checkMembers says why a round can never succeed, or returns "".
func (g *Group) checkMembers(round uint64, lasted time.Duration) string {
	j, mine := g.self.Job, g.signature
	complete, differing := true, -1
	for member := range g.levels[0] {
		in, rank := &g.levels[0][member].contributions[round&1], g.members.Rank(member)
		// Read before the contribution, since a member may arrive and then leave.
		exited, state := j.Exited(rank), j.State(rank)
		switch {
		case in.arrived(round):
			// Subjects can be named only once all have come.
			if differing < 0 && !in.signature.matches(mine) && !in.signature.differsInSubject(mine) {
				differing = member
			}
		case exited:
			return fmt.Sprintf("PE %d exited without making this call", rank)
		case state >= job.Finalizing && !g.isWorld: // in the world, it would arrive
			return fmt.Sprintf("PE %d finalized without making this call", rank)
		default:
			complete = false
		}
	}
	if differing >= 0 && !complete && lasted > time.Second { // a complete round reports it to every member
		return mine.contrast(g.levels[0][differing].contributions[round&1].signature, g.members.Rank(differing))
	}
	return ""
}
