package shmem

import (
	"cmp"
	"slices"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/coll"
)

// Exchange sends out[i] to member i, and returns in, where in[i] came from
// member i. The slices may have any lengths, and those returned are the
// caller's own. It is collective, and out has one slice for each member.
func Exchange[T any](t *Team, out [][]T) (in [][]T) {
	_, e := carrying[T](t, "Exchange")
	in = make([][]T, len(out))
	exchange(t, "Exchange", e, in, out)
	return in
}

// ExchangeInto is [Exchange] that stores the result in in, which has one slice for each member.
// It reuses each one's memory if that has the capacity, so a loop of exchanges makes no new slices.
// No two slices of in may share memory, nor may one share it with out.
func ExchangeInto[T any](t *Team, in, out [][]T) {
	const call = "ExchangeInto"
	team, e := carrying[T](t, call)
	if len(in) != team.Size() {
		panic(team.PE().Faultf(call, "in has %d slices for a team of %d", len(in), team.Size()))
	}
	if len(out) == len(in) && shareMemory(in, out) {
		panic(team.PE().Faultf(call, "a slice of in shares its capacity with another, or with out"))
	}
	exchange(t, call, e, in, out)
}

// shareMemory reports whether filling a slice of in to its capacity could change another of in or out.
func shareMemory[T any](in, out [][]T) bool {
	type extent struct {
		start, end uintptr
		written    bool
	}
	extents := make([]extent, 0, 64)
	for i := range in {
		for side, b := range [][]byte{mem.Bytes(in[i][:cap(in[i])]), mem.Bytes(out[i])} {
			if len(b) > 0 {
				extents = append(extents, extent{mem.Address(b), mem.Address(b) + uintptr(len(b)), side == 0})
			}
		}
	}
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	var endOfWritten, endOfAny uintptr
	for _, e := range extents {
		if e.start < endOfWritten || e.written && e.start < endOfAny {
			return true
		}
		endOfAny = max(endOfAny, e.end)
		if e.written {
			endOfWritten = e.end
		}
	}
	return &in[0] == &out[0]
}

func exchange[T any](t *Team, call string, e *coll.Element, in, out [][]T) {
	team := t.core()
	if len(out) != team.Size() {
		panic(team.PE().Faultf(call, "out has %d slices for a team of %d", len(out), team.Size()))
	}
	if e.Width == 0 { // there are no bytes to tell the lengths by
		lengths := make([]int, len(out))
		for i := range out {
			lengths[i] = len(out[i])
		}
		AllToAll(t, lengths, lengths)
		for i, n := range lengths {
			in[i] = make([]T, n)
		}
		return
	}
	for i := range in {
		in[i] = in[i][:0]
	}
	team.Group().Exchange(call, e,
		func(member int) []byte { return mem.Bytes(out[member]) },
		func(member, total int) []byte {
			if n := total / e.Width; n > cap(in[member]) {
				in[member] = make([]T, n)
			} else {
				in[member] = in[member][:n]
			}
			return mem.Bytes(in[member])
		})
}
