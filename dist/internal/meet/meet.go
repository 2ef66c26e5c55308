// Package meet has the collectives that package dist's calls are made of, under the name of the program's call.
package meet

import (
	"hash/crc32"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/shmem"
)

// A Call is one collective call on a team. Its first step is Agree or FirstError, where PEs that make another call are told so.
type Call struct {
	*core.Team
	Name string
}

// On returns a call on a team, and panics if that is nil.
func On(t *shmem.Team, name string) Call {
	if t == nil {
		panic(job.Faultf(job.RankOfProcess(), name, "the team is nil; a split gives that to the PEs that it leaves out"))
	}
	return Call{mem.Cast[core.Team](t), name}
}

// Faultf describes something wrong with the call.
func (c Call) Faultf(format string, args ...any) error { return c.PE().Faultf(c.Name, format, args...) }

// ShareStart returns where a member's even share of n things starts. The first members have one more than the others.
func (c Call) ShareStart(n, member int) int { return n/c.Size()*member + min(n%c.Size(), member) }

// Sum adds up a number of each member's.
func (c Call) Sum(n int) int { return int(c.Group().Tally(c.Name, coll.Counts{uint64(n)})[0]) }

// FirstError returns an error on every member if one passes any. It names the call.
func (c Call) FirstError(err error) error {
	if err != nil && job.ErrorToFault(err) == nil {
		err = c.Faultf("%w", err)
	}
	return c.Team.FirstError(c.Name, err)
}

// Agree returns an error on every member unless all give the same text. What names it, as in "element types".
func (c Call) Agree(what, text string) error {
	// The hashes are equal just if their mean square is the square of their mean.
	hash, n := uint64(crc32.ChecksumIEEE([]byte(text))), uint64(c.Size())
	low, high := hash&0xffff, hash>>16
	sums := c.Group().Tally(c.Name, coll.Counts{low, low * low, high, high * high})
	if sums[0]*sums[0] == n*sums[1] && sums[2]*sums[2] == n*sums[3] {
		return nil
	}
	for member, theirs := range Collect(c, []byte(text)) {
		if string(theirs) != text {
			return c.Faultf("%s differ: %s here, %s on PE %d", what, text, theirs, c.WorldRank(c.Name, member))
		}
	}
	panic("unreachable")
}

var bytes = &coll.Element{Width: 1}

// The elements in the functions below hold no pointers.

// Gather returns every member's v.
func Gather[T any](c Call, v T) []T {
	all := make([]T, c.Size())
	c.Group().FixedCollect(c.Name, coll.Gather, bytes, mem.Bytes(all), mem.BytesOf(&v))
	return all
}

// Collect returns every member's slice.
func Collect[T any](c Call, mine []T) [][]T {
	lengths, total := Gather(c, len(mine)), 0
	for _, length := range lengths {
		total += length
	}
	all, parts := make([]T, total), make([][]T, len(lengths))
	c.Group().Collect(c.Name, bytes, nil, mem.Bytes(mine), func(int) []byte { return mem.Bytes(all) })
	for member, length := range lengths {
		parts[member], all = all[:length:length], all[length:]
	}
	return parts
}

// Broadcast returns the root's slice.
func Broadcast[T any](c Call, root int, s []T) []T {
	length := len(s)
	c.Group().Broadcast(c.Name, bytes, mem.SizeOf[int](), root, mem.BytesOf(&length), mem.BytesOf(&length))
	if c.Rank() != root {
		s = make([]T, length)
	}
	c.Group().Broadcast(c.Name, bytes, len(mem.Bytes(s)), root, mem.Bytes(s), mem.Bytes(s))
	return s
}

// Exchange sends out[i] to member i. It stores what member i sends in in[i], which must have that length.
func Exchange[T any](c Call, in, out [][]T) {
	c.Group().Exchange(c.Name, bytes, func(i int) []byte { return mem.Bytes(out[i]) }, func(i, _ int) []byte { return mem.Bytes(in[i]) })
}

// AllToAll sends out[i] to member i, and returns what each sent.
func AllToAll[T any](c Call, out []T) []T {
	in := make([]T, len(out))
	c.Group().AllToAll(c.Name, bytes, mem.Bytes(in), mem.Bytes(out))
	return in
}
