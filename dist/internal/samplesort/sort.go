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
	Sort    func(s []T, spare func() []T) // spare gives working space as long as s
	Merge   func(dst, a, b []T)
}

// ByComparing returns the order of a comparison, and of a sort that agrees with it.
func ByComparing[T any](compare func(a, b T) int, sort func([]T)) Order[T] {
	return Order[T]{compare, func(s []T, _ func() []T) { sort(s) }, func(dst, a, b []T) {
		for ; len(a) > 0 && len(b) > 0; dst = dst[1:] {
			if compare(b[0], a[0]) < 0 {
				dst[0], b = b[0], b[1:]
			} else {
				dst[0], a = a[0], a[1:]
			}
		}
		copy(dst[copy(dst, a):], b)
	}}
}

type sorter[T any] struct {
	Order[T]
	call  distcore.Call
	team  *shmem.Team
	plan  *codec.Plan
	total int
	spare []T // reused by every step, as fresh pages cost more than a pass over them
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
	if share := r.start(1); slices.Max(lengths) > share+share/4+1024 {
		cuts := make([]int, c.Size()+1)
		for member := range cuts {
			cuts[member] = min(max(r.start(member)-before, 0), len(s))
		}
		s, _ = r.exchange(s, cuts)
	}
	r.Sort(s, func() []T { return r.room(len(s)) })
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
	me, out, sent := r.call.Rank(), make([][]T, r.call.Size()), make([]int, r.call.Size())
	for member := range out {
		out[member] = s[cuts[member]:cuts[member+1]]
		sent[member] = len(out[member])
	}
	lengths, total := distcore.AllToAll(r.call, sent), 0
	for _, length := range lengths {
		total += length
	}
	in := make([][]T, len(out))
	if total == lengths[me] {
		received, out[me] = slices.Clip(out[me]), nil
	} else {
		received, r.spare = r.room(total), s
		rest := received
		for member, length := range lengths {
			in[member], rest = rest[:length], rest[length:]
		}
	}
	r.transfer(in, out)
	return received, lengths
}

// mergeRuns merges neighbouring runs of the given lengths until one is left.
func (r *sorter[T]) mergeRuns(s []T, lengths []int) []T {
	var starts []int
	at := 0
	for _, length := range lengths {
		if length > 0 && (at == 0 || r.Compare(s[at-1], s[at]) > 0) {
			starts = append(starts, at)
		}
		at += length
	}
	for len(starts) > 1 {
		dst, runs := r.room(len(s)), len(starts)
		starts = append(starts, len(s), len(s))
		for i := 0; i < runs; i += 2 {
			start, middle, end := starts[i], starts[i+1], starts[i+2]
			r.Merge(dst[start:end], s[start:middle], s[middle:end])
			starts[i/2] = start
		}
		s, r.spare, starts = dst, s, starts[:(runs+1)/2]
	}
	return slices.Clip(s)
}
