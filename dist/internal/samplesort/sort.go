// Package samplesort sorts across a team. Each member sorts its own elements, the team finds by sampling where
// to cut them, and each member merges the parts that it is sent.
package samplesort

import (
	"slices"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// An Order says how to compare, sort and merge within a member.
type Order[T any] struct {
	Compare func(a, b T) int
	Sort    func(s []T, spare func() []T) // spare gives working space as long as s; nil says that each member's elements are in order
	Merge   func(dst, a, b []T)
}

// ByComparing returns the order of a comparison, and of a sort that agrees with it.
func ByComparing[T any](compare func(a, b T) int, sort func([]T)) Order[T] {
	order := Order[T]{Compare: compare, Merge: func(dst, a, b []T) {
		for ; len(a) > 0 && len(b) > 0; dst = dst[1:] {
			if compare(b[0], a[0]) < 0 {
				dst[0], b = b[0], b[1:]
			} else {
				dst[0], a = a[0], a[1:]
			}
		}
		copy(dst[copy(dst, a):], b)
	}}
	if sort != nil {
		order.Sort = func(s []T, _ func() []T) { sort(s) }
	}
	return order
}

type sorter[T any] struct {
	Order[T]
	call  distcore.Call
	team  *shmem.Team
	plan  *codec.Plan
	total int
	spare []T // reused by every step, as fresh pages cost more than a pass over them

	encoded [][]byte // for each member, and reused likewise
}

// Sort returns this member's run of the sorted whole, and overwrites s. The members of t have begun c, and agreed on T.
func Sort[T any](c distcore.Call, t *shmem.Team, s []T, order Order[T]) []T {
	r, lengths := sorter[T]{Order: order, call: c, team: t, plan: codec.For[T]()}, distcore.Gather(c, len(s))
	before := 0
	for member, length := range lengths {
		r.total += length
		if member < c.Rank() {
			before += length
		}
	}
	// A member with far more than its share would sort while the others wait.
	if share := r.start(1); r.Sort != nil && slices.Max(lengths) > share+share/4+1024 {
		cuts := make([]int, c.Size()+1)
		for member := range cuts {
			cuts[member] = min(max(r.start(member)-before, 0), len(s))
		}
		s, _ = r.exchange(s, cuts)
	}
	if r.Sort != nil {
		r.Sort(s, func() []T { return r.room(len(s)) })
	}
	if c.Size() == 1 {
		return s
	}
	return r.mergeRuns(r.exchange(s, r.findCuts(s)))
}

// start returns where a member's run starts in the whole.
func (r *sorter[T]) start(member int) int { return r.call.ShareStart(r.total, member) }

// room returns n elements of the spare slice.
func (r *sorter[T]) room(n int) []T {
	if len(r.spare) < n {
		r.spare = make([]T, max(n, r.start(1)))
		if r.plan.IsPlain() {
			sys.PreferHugePages(mem.Bytes(r.spare))
		}
	}
	return r.spare[:n]
}

// exchange sends s[cuts[i]:cuts[i+1]] to member i. It returns what came, and how much from each member. S may become the spare slice.
func (r *sorter[T]) exchange(s []T, cuts []int) (received []T, lengths []int) {
	me, sent := r.call.Rank(), make([]int, r.call.Size())
	for member := range sent {
		sent[member] = cuts[member+1] - cuts[member]
	}
	lengths, total := distcore.AllToAll(r.call, sent), 0
	for _, length := range lengths {
		total += length
	}
	in, out := make([][]T, len(sent)), split(s, sent)
	switch {
	case total == lengths[me]:
		received, out[me] = out[me], nil
	case total <= len(s) && !r.plan.IsPlain():
		received, in = s[:total], split(s, lengths)
	default:
		received, r.spare = r.room(total), s
		in = split(received, lengths)
	}
	r.transfer(in, out)
	return slices.Clip(received), lengths
}

// split cuts the start of s into parts of the given lengths.
func split[T any](s []T, lengths []int) [][]T {
	parts := make([][]T, len(lengths))
	for i, length := range lengths {
		parts[i], s = s[:length], s[length:]
	}
	return parts
}
