package distcore

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/host/job"
)

// A Team has the layout of a shmem.Team.
type Team struct{ _ core.Team }

// A Call is one collective call on a team, which is made of the steps here and has the program's name for it.
// Its first step is Agree, FirstError or Tally, where PEs that make another call are told so.
type Call struct {
	team *core.Team
	Name string
}

// Call returns a call on a team, and panics if that is nil.
func (t *Team) Call(name string) Call {
	if t == nil {
		panic(job.Faultf(job.RankOfProcess(), name, "the team is nil; a split gives that to the PEs that it leaves out"))
	}
	return Call{mem.Cast[core.Team](t), name}
}

// Call returns a call on the world.
func (pe *PE) Call(name string) Call { return Call{pe.core().World(), name} }

// PE returns the caller.
func (c Call) PE() *PE { return mem.Cast[PE](c.team.PE()) }

// Rank returns the caller's number in the team.
func (c Call) Rank() int { return c.team.Rank() }

// Size returns the number of members.
func (c Call) Size() int { return c.team.Size() }

// WorldRank returns the job's number for a member.
func (c Call) WorldRank(member int) int { return c.team.WorldRank(c.Name, member) }

// IsNear reports whether a member is on the caller's host.
func (c Call) IsNear(member int) bool { return c.team.PE().Near(c.WorldRank(member)) }

// IsOnWorld reports whether the team is the world.
func (c Call) IsOnWorld() bool { return c.team == c.team.PE().World() }

// Faultf describes something wrong with the call.
func (c Call) Faultf(format string, args ...any) error { return c.PE().Faultf(c.Name, format, args...) }

// RunErrands has the team's collectives handle messages as the world's do, until the result is called. All members do that.
func (c Call) RunErrands() (stop func()) {
	group := &c.team.PE().Self().ErrandGroup
	group.Store(c.team.Group().ID())
	return func() { group.Store(coll.WorldID) }
}

// Barrier completes the program's puts, and waits for all members.
func (c Call) Barrier() { c.team.Barrier(c.Name) }

// Sync waits for all members.
func (c Call) Sync() { c.team.Sync(c.Name) }

// ShareStart returns where a member's even share of n things starts. The first members have one more than the others.
func (c Call) ShareStart(n, member int) int { return n/c.Size()*member + min(n%c.Size(), member) }

// These are as in package coll.
type (
	Counts  = coll.Counts
	Subject = coll.Subject
)

// SubjectOf is as in package coll.
func SubjectOf(plural, text string) Subject { return coll.SubjectOf(plural, text) }

// Tally adds up the members' counts. It panics unless they give the same subject.
func (c Call) Tally(s Subject, counts Counts) Counts { return c.team.Group().Tally(c.Name, s, counts) }

// Sum adds up a number of each member's.
func (c Call) Sum(n int) int { return int(c.Tally(Subject{}, Counts{uint64(n)})[0]) }

// FirstError returns an error on every member if one passes any. It names the call.
func (c Call) FirstError(err error) error {
	if err != nil && job.ErrorToFault(err) == nil {
		err = c.Faultf("%w", err)
	}
	return c.team.FirstError(c.Name, err)
}

// Agree returns an error on every member unless all give the same text. The plural names it, as in "element types".
func (c Call) Agree(plural, text string) error {
	return c.team.Group().Compare(c.Name, SubjectOf(plural, text))
}

var bytes = &coll.Element{Width: 1}

// The elements in the functions below hold no pointers.

// Gather returns every member's v.
func Gather[T any](c Call, v T) []T {
	all := make([]T, c.Size())
	c.team.Group().FixedCollect(c.Name, coll.Gather, bytes, mem.Bytes(all), mem.BytesOf(&v))
	return all
}

// Collect returns every member's slice.
func Collect[T any](c Call, mine []T) [][]T {
	lengths, total := Gather(c, len(mine)), 0
	for _, length := range lengths {
		total += length
	}
	all, parts := Join(c, mine, total), make([][]T, len(lengths))
	for member, length := range lengths {
		parts[member], all = all[:length:length], all[length:]
	}
	return parts
}

// Join returns the members' slices end to end. Total is the sum of their lengths.
func Join[T any](c Call, mine []T, total int) []T {
	all := make([]T, total)
	c.team.Group().Collect(c.Name, bytes, nil, mem.Bytes(mine), func(int) []byte { return mem.Bytes(all) })
	return all
}

// Broadcast returns the root's slice.
func Broadcast[T any](c Call, root int, s []T) []T {
	length := len(s)
	c.team.Group().Broadcast(c.Name, bytes, mem.SizeOf[int](), root, mem.BytesOf(&length), mem.BytesOf(&length))
	if c.Rank() != root {
		s = make([]T, length)
	}
	c.team.Group().Broadcast(c.Name, bytes, len(mem.Bytes(s)), root, mem.Bytes(s), mem.Bytes(s))
	return s
}

// Exchange sends out[i] to member i. It stores what member i sends in in[i], which must have that length.
func Exchange[T any](c Call, in, out [][]T) {
	c.team.Group().Exchange(c.Name, bytes, func(i int) []byte { return mem.Bytes(out[i]) }, func(i, _ int) []byte { return mem.Bytes(in[i]) })
}

// AllToAll sends out[i] to member i, and returns what each sent.
func AllToAll[T any](c Call, out []T) []T {
	in := make([]T, len(out))
	c.team.Group().AllToAll(c.Name, bytes, mem.Bytes(in), mem.Bytes(out))
	return in
}
