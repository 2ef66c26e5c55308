package coll

import "github.com/farside/farside/internal/base/atom"

// A large group's contributions go up a tree. The last member to reach a branch checks and combines its
// children, and goes on up. Nobody waits on the way, which keeps rounds fast when PEs outnumber cores.
//
// The outcome then comes down through relays, so that no more than radix members watch one cache line. The first radix
// members watch the root. Member 0 copies it to a relay for the next radix, member 1 for those after them, and so on.
// A member that must wait for a core would hold up all below it, so in a crowded job all watch the root.

const radix = 8

// A tree is what one member uses of it, besides the levels.
type tree struct {
	root, source, relay outlet         // it watches source, and fills relay
	combined            int            // bytes of payload in the latest round's outcome
	head                [headSize]byte // of the branch that it is filling
}

// An outlet has the outcome of a round for the members from first up to end. The zero outlet is none.
type outlet struct {
	nodes      []node // one
	first, end int
}

func parentsOf(children int) int { return (children + radix - 1) / radix }

// treeSize returns the number of branches and relays.
func treeSize(members int) int {
	if members <= flatUpTo {
		return 0
	}
	total := parentsOf(members) - 1
	for n := members; n > 1; total += n {
		n = parentsOf(n)
	}
	return total
}

func (g *Group) plantTree(nodes []node) {
	size := g.members.Size
	for n := size; n > 1; nodes = nodes[n:] {
		n = parentsOf(n)
		g.levels = append(g.levels, nodes[:n])
	}
	g.watchRoot()
	if g.self.Job.Crowded() {
		return
	}
	relayOf := func(member int) outlet {
		return outlet{nodes[member:][:1], (member + 1) * radix, min((member+2)*radix, size)}
	}
	g.tree.root.end = radix
	if g.me >= radix {
		g.tree.source = relayOf(g.me/radix - 1)
	}
	if g.me < len(nodes) {
		g.tree.relay = relayOf(g.me)
	}
}

// watchRoot gives the caller a tree without relays.
func (g *Group) watchRoot() {
	root := outlet{g.levels[len(g.levels)-1], 0, g.members.Size}
	g.tree = &tree{root: root, source: root}
}

// climb goes up the tree for as long as the caller is the last to reach a branch.
func (g *Group) climb(round uint64, c combiner) {
	g.top, g.tree.combined = g.tree.source.nodes, c.n
	index := g.me
	for level := 1; level < len(g.levels); level++ {
		index /= radix
		below := g.levels[level-1]
		children := below[index*radix : min((index+1)*radix, len(below))]
		node := &g.levels[level][index]
		if int(node.arrivals.Add(1)) < len(children) {
			return
		}
		atom.StoreRelease32(&node.arrivals, 0)

		signature := children[0].contributions[round&1].signature
		var all flags
		for i := range children {
			in := &children[i].contributions[round&1]
			all |= in.flags()
			if !in.signature.matches(signature) {
				all |= flagDisagree
			}
		}
		// The head is gathered apart, as the root's is being watched.
		out, head := &node.contributions[round&1], &g.tree.head
		if c.fold != nil && all&flagDisagree == 0 {
			if c.n <= headSize {
				g.combine(c, head[:c.n], children, nil)
			} else {
				g.combine(c, out.body[:c.n], children, nil)
			}
		}
		out.signature, out.head = signature, *head
		atom.StoreRelease64(&out.stamp, round<<flagBits|uint64(all))
	}
	g.top = g.tree.root.nodes
	g.announce(&g.tree.root, round)
}

func (g *Group) announce(o *outlet, round uint64) {
	g.wake(&o.nodes[0].doorbells[round&1], o.first, o.end)
}

// descend waits until top has the outcome of a round, and passes that on.
func (g *Group) descend(round uint64) {
	hasArrived := func() bool { return g.top[0].contributions[round&1].arrived(round) }
	if !hasArrived() {
		g.await(&g.top[0].doorbells[round&1], hasArrived)
	}
	if t := g.tree; t.relay.nodes != nil {
		in, out := &g.top[0].contributions[round&1], &t.relay.nodes[0].contributions[round&1]
		if t.combined > headSize {
			copy(out.body[:], in.body[:t.combined])
		}
		out.signature, out.head = in.signature, in.head
		atom.StoreRelease64(&out.stamp, in.stamp.Load()) // publishes the copy; pairs with the load in arrived
		g.announce(&t.relay, round)
	}
}

// bypassRelay is for a wait that has lasted. The member that fills the relay may be stopped, or busy with a message.
func (g *Group) bypassRelay() {
	if round := g.own.round; g.tree != nil && g.tree.root.nodes[0].contributions[round&1].arrived(round) {
		g.top = g.tree.root.nodes
	}
}

// combineFirst folds the payloads of the first members into dst, taking whole branches where it can.
func (g *Group) combineFirst(members int, c combiner, dst []byte) {
	span := 1
	for range g.levels[1:] {
		span *= radix
	}
	for level, done := len(g.levels)-1, 0; done < members; level, span = level-1, span/radix {
		for ; done+span <= members; done += span {
			operand := g.levels[level][done/span].contributions[g.own.round&1].payload(c.n)
			if done == 0 {
				copy(dst, operand)
			} else {
				c.fold.apply(dst, dst, operand)
			}
		}
	}
}
