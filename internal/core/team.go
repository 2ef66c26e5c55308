package core

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
)

// A Team is one PE's handle on an ordered set of PEs.
type Team struct {
	pe     *PE
	group  *coll.Group
	splits uint64                // so far
	name   job.Name              // of its area, unless it came from a split
	queue  atomic.Pointer[queue] // nil until the first request
}

func (pe *PE) namedTeam(name job.Name, members coll.Members) (*Team, error) {
	id := uint64(coll.WorldID)
	if name != (job.Name{worldName}) {
		id = Mix(Mix(1, name[0]), name[1])
	}
	name, offset, err := pe.namedArea(name, members)
	if err != nil {
		return nil, err
	}
	group, err := coll.Join(&pe.self, members, id, offset)
	if err != nil {
		return nil, err
	}
	return pe.enrol(&Team{pe: pe, group: group, name: name}), nil
}

// namedArea finds the area of a group whose members meet unintroduced, and returns its whole name.
func (pe *PE) namedArea(name job.Name, members coll.Members) (job.Name, job.Offset, error) {
	local := pe.self.OnHost(members)
	name[0] |= uint64(local.Rank(0)) << 48 // each virtual host has an area of its own
	offset, err := pe.self.Job.Named(name, coll.AreaSize(members, local.Size))
	return name, offset, err
}

// Mix derives a team's id, which all members work out alike. It is the finish of SplitMix64.
func Mix(id, with uint64) uint64 {
	id = (id+1)*0x9e3779b97f4a7c15 + with
	id = (id ^ id>>30) * 0xbf58476d1ce4e5b9
	id = (id ^ id>>27) * 0x94d049bb133111eb
	return id ^ id>>31
}

func (pe *PE) enrol(t *Team) *Team {
	pe.mu.Lock()
	defer pe.mu.Unlock()
	pe.teams[t] = struct{}{}
	return t
}

// ActiveSet returns a team of size PEs, 2^logStride apart from start, that only
// they need to ask for. Those that give the same tag get the same team.
func (pe *PE) ActiveSet(call string, start, logStride, size int, tag uint64) (*Team, error) {
	name := job.Name{activeSetName | uint64(logStride)<<8 | uint64(start)<<16 | uint64(size)<<32, tag}
	t, err := pe.namedTeam(name, coll.Members{Start: start, Stride: 1 << logStride, Size: size})
	if err != nil {
		return nil, pe.Faultf(call, "%w", err)
	}
	return t, nil
}

// PE returns the PE that the handle belongs to.
func (t *Team) PE() *PE { return t.pe }

// Group returns what runs the team's collectives.
func (t *Team) Group() *coll.Group { return t.group }

// Rank returns the caller's number in the team.
func (t *Team) Rank() int { return t.group.Me() }

// Size returns the number of members.
func (t *Team) Size() int { return t.group.Members().Size }

// WorldRank returns the job's number for a member.
func (t *Team) WorldRank(call string, member int) int {
	t.CheckLive(call)
	t.pe.CheckRank(call, member, t.Size(), "team")
	return t.group.Members().Rank(member)
}

// RankIfLive is WorldRank for fast paths. It returns -1 where that would panic.
func (t *Team) RankIfLive(member int) int { return t.group.RankIfOpen(member) }

// CheckLive panics if the team is gone.
func (t *Team) CheckLive(call string) {
	if t.group.Closed() {
		panic(t.group.Refusal(call))
	}
}

// Translate returns the number in another team of one of t's members, or -1.
func (t *Team) Translate(member int, to *Team) int {
	if member < 0 || member >= t.Size() {
		return -1
	}
	return to.group.Members().Index(t.group.Members().Rank(member))
}

// Barrier completes the operations on the default context and waits for all members.
func (t *Team) Barrier(call string) {
	if t.pe.self.Tools != nil {
		defer t.pe.Observe(event.Sync, call).End()
	}
	t.barrier(call)
}

func (t *Team) barrier(call string) {
	t.pe.quietBeforeRound(call)
	t.group.Barrier(call, coll.Barrier)
}

func (pe *PE) quietBeforeRound(call string) {
	if !pe.Can.AllDirect { // direct stores are published by the round itself
		pe.complete(call, DefaultContext)
	}
}

// Sync waits for all members.
func (t *Team) Sync(call string) {
	defer t.pe.Observe(event.Sync, call).End()
	t.group.Barrier(call, coll.Sync)
}

// SplitStrided makes a team of size members of t, stride apart from start. It
// is collective over t, and returns nil to those left out.
func (t *Team) SplitStrided(call string, start, stride, size int) (*Team, error) {
	defer t.pe.Observe(event.Team, call).End()
	s := coll.Signature{What: coll.What(coll.SplitStrided), Bytes: size, Detail: coll.SplitDetail(start, stride)}
	if size == 1 {
		stride = 1
	}
	n := t.Size()
	inside := func(member int) bool { return member >= 0 && member < n }
	var refusal error
	if !inside(start) || !inside(size-1) || stride == 0 || stride < -n || stride > n || !inside(start+stride*(size-1)) {
		refusal = fmt.Errorf("start %d, stride %d and size %d do not name distinct members of a team of %d", start, stride, size, n)
	}
	return t.split(call, s, coll.Members{Start: start, Stride: stride, Size: size}, refusal)
}

// Split2D lays the members of t out in rows of the given length, the last of
// which may be short, and returns the caller's row and column. It is collective over t.
func (t *Team) Split2D(call string, length int) (row, column *Team, err error) {
	defer t.pe.Observe(event.Team, call).End()
	s := coll.Signature{What: coll.What(coll.Split2D), Bytes: length}
	var refusal error
	if length < 1 {
		refusal = fmt.Errorf("the row length %d is not positive", length)
	}
	n := t.Size()
	length = min(max(length, 1), n)
	x := t.Rank() % length
	rowStart := t.Rank() - x
	row, err = t.split(call, s, coll.Members{Start: rowStart, Stride: 1, Size: min(length, n-rowStart)}, refusal)
	if err != nil {
		return nil, nil, err
	}
	column, err = t.split(call, s, coll.Members{Start: x, Stride: length, Size: (n - x + length - 1) / length}, nil)
	if err != nil {
		row.dissolve()
		return nil, nil, err
	}
	return row, column, nil
}

// Split makes a team of the members of t that give the same color, in the order of their keys
// and then of their ranks. It is collective over t, and returns nil to those whose color is negative.
func (t *Team) Split(call string, color, key int) (*Team, error) {
	defer t.pe.Observe(event.Team, call).End()
	type choice struct{ color, key int }
	choices := make([]choice, t.Size())
	t.group.FixedCollect(call, coll.Split, &coll.Element{Width: 1}, mem.Bytes(choices), mem.BytesOf(&choice{color, key}))
	var members []int32
	for member, c := range choices {
		if c.color == color && color >= 0 {
			members = append(members, int32(member))
		}
	}
	slices.SortStableFunc(members, func(a, b int32) int { return cmp.Compare(choices[a].key, choices[b].key) })
	return t.split(call, coll.Signature{What: coll.What(coll.Split)}, coll.Listed(members), nil)
}

// split makes the caller's child of t. Child counts in members of t, and may differ between callers.
func (t *Team) split(call string, s coll.Signature, child coll.Members, refusal error) (*Team, error) {
	pe, parent := t.pe, t.group
	parent.Enter(call)
	defer parent.Leave()
	if refusal != nil {
		parent.Tell(s, 0, false)
		return nil, pe.Faultf(call, "%w", refusal)
	}

	// On each host, the first member finds room for it, and the others pick that up.
	var offset job.Offset
	var area []byte
	var err error
	var local coll.Members
	members, isMember := parent.Members().Select(child), child.Index(t.Rank()) >= 0
	if isMember {
		if local = pe.self.OnHost(members); local.Rank(0) == pe.Rank() {
			offset, area, err = pe.self.Job.Take(coll.AreaSize(members, local.Size))
		}
	}
	var group *coll.Group
	ok := parent.Tell(s, uint64(offset), err == nil)
	t.splits++
	if ok && isMember {
		id := Mix(Mix(parent.ID(), t.splits), uint64(child.Rank(0)))
		group, err = coll.Join(&pe.self, members, id, job.Offset(parent.Told(parent.Members().Index(local.Rank(0)))))
	}
	if !ok || !parent.Agree(s, err == nil) {
		if area != nil {
			pe.self.Job.Return(offset, area)
		}
		return nil, pe.Faultf(call, "%w: %w", ErrNoMemory, cmp.Or(err, ErrElsewhere))
	}
	if group == nil {
		return nil, nil
	}
	return pe.enrol(&Team{pe: pe, group: group}), nil
}

// Destroy ends a team and its contexts. It is collective over the team.
func (t *Team) Destroy(call string) {
	defer t.pe.Observe(event.Team, call).End()
	if t.name != (job.Name{}) {
		panic(t.pe.Faultf(call, "the world and host teams cannot be destroyed"))
	}
	t.pe.refuseOpenRequests(call, t)
	t.pe.complete(call, AllContexts)
	t.group.Barrier(call, coll.Destroy)
	t.dissolve()
}

func (t *Team) dissolve() {
	t.pe.mu.Lock()
	defer t.pe.mu.Unlock()
	delete(t.pe.teams, t)
	t.close()
}

// Forget ends this PE's handle on an active set. It is not collective, and ActiveSet may make another.
func (t *Team) Forget() { t.dissolve() }

func (t *Team) close() {
	t.closeQueue()
	switch {
	case t == t.pe.world || t == t.pe.host:
		t.group.Close()
	case t.name != job.Name{}:
		t.group.Vacate(t.name)
	default:
		t.group.Dissolve()
	}
}
