// Package coll runs collectives among PEs that share memory, and on top of that between hosts (across.go).
//
// Every collective is made of rounds. In a round each member fills a contribution with
// the signature of its call and a little data, and waits until all have. So a
// disagreement is seen in the very step that would otherwise hang on it.
//
// Up to flatUpTo members watch each other's contributions directly. More meet through a tree (tree.go).
//
// Contributions and buffers come in pairs, for even and odd rounds. A member can only
// start round r+2 once everyone has finished reading round r.
package coll

import (
	"sync"
	"sync/atomic"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

const (
	flatUpTo = 16
	// Up to about 2 KiB, copying data twice is quicker than a second round. The rest fills the last cache lines.
	payloadSize = 2<<10 + 64
	headSize    = 32
)

// A contribution is one round's message from a member or a node of the tree. All zero
// is round 0, which never takes place.
//
// Its payload is the head if it fits there, and otherwise the body. The others poll the cache line
// that ends with the head, and take it away between any two stores. So it is written last, all at once.
type contribution struct {
	stamp     atomic.Uint64 // the round and its flags; written last, and polled
	signature Signature
	head      [headSize]byte
	body      [payloadSize]byte
}

// A node is a member's, or a branch or a relay of the tree.
type node struct {
	round    uint64        // member: the last round it took part in
	gate     atomic.Uint32 // member: open, busy or closed
	arrivals atomic.Uint32 // branch: children that have arrived in this round
	// member: its buffers while it has no handle, as the others may still be reading them
	parked [2]parkedBuffer
	// root or relay: as in areaHeader
	doorbells [2]atomic.Uint32
	_         [72]byte
	// These come last, as Go tests a pointer for nil by loading the first byte.
	contributions [2]contribution
}

const (
	open = iota
	busy
	closed
)

// An areaHeader starts a group's area, before the nodes.
type areaHeader struct {
	// With one doorbell for both parities, each member leaving a round would wake all those in the next.
	doorbells  [2]atomic.Uint32
	departures atomic.Uint32 // members that have closed the group
	_          [116]byte
}

// A Self is what a group needs to know of the PE that it runs in.
type Self struct {
	Job    *job.Job
	Rank   int
	Heap   *heap.Heap
	Waiter *wait.Waiter
	// For a job on several hosts: each PE's host, and its local rank or -1.
	HostOf, LocalRanks []int32
	Messenger          Messenger
	Tools              event.Tools
	Errands            Errands       // or nil
	ErrandGroup        atomic.Uint64 // the id of a group that runs them besides the world
	Handler            atomic.Uint64 // the callers.Running of a goroutine that is in a handler of messages, or zero
	Task               atomic.Uint64 // likewise, of one that is running tasks
	// RaceTokens is shared by all PEs in this process. It maps an area to the
	// pair of tokens on which the race detector is told of its rounds.
	RaceTokens *sync.Map
}

// A Group is one member's handle on a set of PEs that run collectives together.
type Group struct {
	self    *Self
	members Members
	me      int
	id      uint64     // the same on all members
	isWorld bool       // PEs meet here to initialise and finalize
	across  *across    // set if the members span hosts, and the area's fields are then unused
	whole   *Group     // set if this is one host's part of such a group
	list    job.Offset // of the members, if no stride describes them

	offset     job.Offset
	area       []byte
	areaHeader *areaHeader
	levels     [][]node // the members, then each level of the tree
	top        []node   // those that have the outcome of the latest round: the members, or one node of the tree
	tree       *tree    // or nil
	own        *node
	gate       *atomic.Uint32
	tokens     *[2]uint64

	// These belong to the goroutine that holds the gate.
	call       string
	signature  Signature      // of its latest round
	flags      flags          // likewise
	head       [headSize]byte // of its next round
	subject    Subject
	finalizing bool
	buffers    [2]buffer
	sent       []int
	measurement
}

// AreaSize returns how much of the job's pool a group needs, on a host that has so many of its members.
func AreaSize(members Members, onHost int) int {
	if members.Among == nil {
		return listStart(onHost)
	}
	return listStart(onHost) + members.Size*mem.SizeOf[int32]()
}

// listStart returns where the nodes end. Members that no stride describes are listed there, for hang reports.
func listStart(onHost int) int {
	return mem.SizeOf[areaHeader]() + (onHost+treeSize(onHost))*mem.SizeOf[node]()
}

// LocalRank returns a PE's number among those of this host, or -1 if it is on another.
func (s *Self) LocalRank(rank int) int {
	if s.LocalRanks == nil {
		return rank
	}
	return int(s.LocalRanks[rank])
}

// WorldID is the id of the group in which PEs initialise and finalize.
const WorldID = 0

// Join returns the caller's handle on a group. The area at offset is for the
// members on the caller's host. A new group's area is zero, so members need not wait for each other.
func Join(self *Self, members Members, id uint64, offset job.Offset) (*Group, error) {
	onHost := self.OnHost(members)
	if onHost.Size == members.Size {
		onHost = members
	}
	local, err := joinOnHost(self, onHost, id, offset, AreaSize(members, onHost.Size))
	if err != nil {
		return nil, err
	}
	local.list = offset + job.Offset(listStart(onHost.Size))
	if members.Among != nil && local.me == 0 {
		list := mem.View[int32](local.area[listStart(onHost.Size):], members.Size)
		for member := range list {
			list[member] = int32(members.rank(member))
		}
	}
	if onHost.Size == members.Size {
		return local, nil
	}
	g := &Group{self: self, members: members, me: members.Index(self.Rank), id: id, isWorld: id == WorldID, list: local.list, own: new(node)}
	g.gate, g.across, local.whole = &g.own.gate, newAcross(g, local), g
	return g, nil
}

func joinOnHost(self *Self, members Members, id uint64, offset job.Offset, size int) (*Group, error) {
	area, err := self.Job.Bytes(offset, size)
	if err != nil {
		return nil, err
	}
	g := &Group{self: self, members: members, me: members.Index(self.Rank), id: id, isWorld: id == WorldID, offset: offset, area: area}
	g.areaHeader = mem.As[areaHeader](area)
	nodes := mem.View[node](area[mem.SizeOf[areaHeader]():], members.Size+treeSize(members.Size))
	g.top = nodes[:members.Size]
	g.levels = [][]node{g.top}
	if members.Size > flatUpTo {
		g.plantTree(nodes[members.Size:])
	}
	g.own = &g.levels[0][g.me]
	g.gate = &g.own.gate
	if err := g.unpark(); err != nil {
		return nil, err
	}
	if race.Enabled {
		g.tokens = race.Aside(func() *[2]uint64 {
			tokens, _ := self.RaceTokens.LoadOrStore(offset, new([2]uint64))
			return tokens.(*[2]uint64)
		})
	}
	return g, nil
}

// onHost returns the part of the group that is on the caller's host.
func (g *Group) onHost() *Group {
	if g.across != nil {
		return g.across.local
	}
	return g
}

// Members returns the PEs of the group.
func (g *Group) Members() Members { return g.members }

// RankIfOpen returns the PE that is the given member, or -1 if there is none or the group is closed.
func (g *Group) RankIfOpen(member int) int {
	if uint(member) >= uint(g.members.Size) || g.Closed() {
		return -1
	}
	return g.members.rank(member)
}

// ID returns the number that the group was joined with.
func (g *Group) ID() uint64 { return g.id }

// Name is the same on all members. Unlike ID, it differs between the teams that each host has of its own PEs.
func (g *Group) Name() uint64 { return g.id + uint64(g.members.Rank(0))*0x9e3779b97f4a7c15 }

// Me returns which member the caller is.
func (g *Group) Me() int { return g.me }

// Closed reports whether the caller has closed its handle.
func (g *Group) Closed() bool { return g.gate.Load() == closed }

// Close ends the caller's use of the group, once all members have met since
// its last collective. The area stays for a later Join.
func (g *Group) Close() {
	if g.across != nil {
		g.across.local.Close()
	}
	for i := range g.buffers {
		g.dropBuffer(&g.buffers[i])
	}
	g.gate = new(atomic.Uint32)
	g.gate.Store(closed)
}

// Dissolve is Close for an area that came from the pool's Take. The last
// member to call it returns the area.
func (g *Group) Dissolve() {
	g.Close()
	g = g.onHost()
	if int(g.areaHeader.departures.Add(1)) == g.members.Size {
		if race.Enabled {
			race.Aside(func() bool { g.self.RaceTokens.Delete(g.offset); return true })
		}
		g.self.Job.Return(g.offset, g.area)
	}
}

// Vacate is Close for an area that came from the pool's Named, and needs no
// meeting first. A later Join goes on from the same round.
func (g *Group) Vacate(name job.Name) {
	local := g.onHost()
	local.park()
	g.Close()
	g.self.Job.Forget(name, func() {
		for i := range local.levels[0] {
			local.own = &local.levels[0][i]
			if local.unpark() == nil { // otherwise only some memory is lost
				local.Close()
			}
		}
	})
}

func (g *Group) observe(call string, bytes int) event.Span {
	return g.self.Tools.Begin(event.Call{Category: event.Collective, Name: call, Target: event.None, Bytes: bytes})
}

// Enter starts a collective call, and Leave ends it. The exported collectives
// call both themselves; Agree is for calls that need several steps.
func (g *Group) Enter(call string) { g.enter(call, event.Arrives) }

func (g *Group) enter(call string, how event.StepKind) {
	if g.self.Waiter.CleanUps.AnyPostponed() || g.self.Handler.Load()|g.self.Task.Load() != 0 {
		g.self.RefuseCollective(call)
		g.self.Waiter.CleanUps.RunPostponed(g.id)
	}
	if !g.gate.CompareAndSwap(open, busy) {
		panic(g.Refusal(call))
	}
	g.call = call
	if g.self.Tools != nil {
		g.note(how)
	}
}

func (g *Group) note(kind event.StepKind) { g.self.Tools.Note(event.Step{Kind: kind, Name: g.Name()}) }

// Leave ends what Enter started.
func (g *Group) Leave() {
	if g.self.Tools != nil {
		g.note(event.Leaves)
	}
	if g.isWorld && g.self.Errands != nil {
		g.self.Errands.Left()
	}
	atom.StoreRelease32(&g.own.gate, open)
}

// Refusal says why a call cannot enter the group.
func (g *Group) Refusal(call string) error {
	switch {
	case !g.Closed():
		return job.Faultf(g.self.Rank, call, "another thread or goroutine of this PE is in a collective on the same team")
	case g.self.Job.State(g.self.Rank) != job.Running:
		return job.Faultf(g.self.Rank, call, "called after finalizing")
	default:
		return job.Faultf(g.self.Rank, call, "the team was destroyed")
	}
}

func (g *Group) fault(format string, args ...any) error {
	return job.Faultf(g.self.Rank, g.call, format, args...)
}
