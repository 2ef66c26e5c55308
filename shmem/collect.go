package shmem

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/core/event"
)

// carrying returns what the core needs for a collective on elements of type T.
func carrying[T any](t *Team, call string) (*core.Team, *coll.Element) {
	team, e := t.member(call), typeOf[T]()
	if e.refusal != nil {
		panic(team.PE().Faultf(call, "%w", e.refusal))
	}
	return team, &e.Element
}

// Broadcast copies the root's src to dst on every member, the root included.
// Root is a rank in t. Only the root's src is read, and it may be dst itself.
//
// Like every collective, Broadcast takes any slices, symmetric or not, and all
// members must call it in the same order. Large symmetric slices are not copied
// twice. The members' dst must be equally long, and src at least as long.
//
// OpenSHMEM: shmem_broadcast.
func Broadcast[T any](t *Team, root int, dst, src []T) {
	team, e := carrying[T](t, "Broadcast")
	src = broadcastSource(team, "Broadcast", root, len(dst), src)
	team.Group().Broadcast("Broadcast", e, len(mem.Bytes(dst)), root, mem.Bytes(dst), mem.Bytes(src))
}

// broadcastSource returns what the caller gives to a broadcast of n elements.
func broadcastSource[T any](team *core.Team, call string, root, n int, src []T) []T {
	if team.Rank() != root {
		return nil
	}
	checkLength(team.PE(), call, "src", len(src), n)
	return src[:n]
}

// Gather returns every member's v, in the order of their ranks. It is collective.
func Gather[T any](t *Team, v T) []T {
	team, e := carrying[T](t, "Gather")
	all := make([]T, team.Size())
	team.Group().FixedCollect("Gather", coll.Gather, e, mem.Bytes(all), mem.BytesOf(&v))
	return all
}

// FixedCollect stores the members' src, which are equally long, one after the
// other in dst. It is collective, and src may be part of dst.
//
// OpenSHMEM: shmem_fcollect.
func FixedCollect[T any](t *Team, dst, src []T) {
	team, e := carrying[T](t, "FixedCollect")
	checkLength(team.PE(), "FixedCollect", "dst", len(dst), len(src)*team.Size())
	team.Group().FixedCollect("FixedCollect", coll.FixedCollect, e, mem.Bytes(dst), mem.Bytes(src))
}

// Collect returns the members' src, of any lengths, one after the other. It is collective.
func Collect[T any](t *Team, src []T) (all []T) {
	collect(t, "Collect", nil, src, func(n int) []T {
		all = make([]T, n)
		return all
	})
	return all
}

// CollectInto is [Collect] into the start of dst, and returns the number of
// elements stored. Src may be part of dst.
//
// OpenSHMEM: shmem_collect.
func CollectInto[T any](t *Team, dst, src []T) (total int) {
	collect(t, "CollectInto", dst, src, func(n int) []T {
		checkLength(t.core().PE(), "CollectInto", "dst", len(dst), n)
		total = n
		return dst
	})
	return total
}

func collect[T any](t *Team, call string, dst, src []T, room func(n int) []T) {
	team, e := carrying[T](t, call)
	if e.Width == 0 { // there are no bytes to tell the lengths by
		room(ReduceValue(t, OpSum, len(src)))
		return
	}
	team.Group().Collect(call, e, mem.Bytes(dst), mem.Bytes(src), func(total int) []byte {
		return mem.Bytes(room(total / e.Width))
	})
}

// AllToAll cuts src into one equal part for each member and sends part i to
// member i. The part from member i becomes part i of dst. It is collective,
// and dst may be src.
//
// OpenSHMEM: shmem_alltoall.
func AllToAll[T any](t *Team, dst, src []T) {
	team, e := carrying[T](t, "AllToAll")
	checkParts(team, "AllToAll", len(dst), len(src))
	team.Group().AllToAll("AllToAll", e, mem.Bytes(dst), mem.Bytes(src))
}

func checkParts(team *core.Team, call string, dstLength, srcLength int) {
	if srcLength%team.Size() != 0 {
		panic(team.PE().Faultf(call, "src has %d elements, which %d members cannot share equally", srcLength, team.Size()))
	}
	checkLength(team.PE(), call, "dst", dstLength, srcLength)
}

// AllToAllStrided is [AllToAll] on every srcStride-th element of src and every
// dstStride-th of dst, with n elements in each part. The gaps stay untouched.
// A srcStride of 0 sends src[0] as every element.
//
// OpenSHMEM: shmem_alltoalls.
func AllToAllStrided[T any](t *Team, dst []T, dstStride int, src []T, srcStride, n int) {
	const call = "AllToAllStrided"
	team, e := carrying[T](t, call)
	pe := team.PE()
	total := pe.StridedReach(call, core.Destination, max(n, 1), n, team.Size())
	checkStrided(pe, call, "src", core.Source, len(src), srcStride, 1, total)
	checkStrided(pe, call, "dst", core.Destination, len(dst), dstStride, 1, total)
	sent, received := make([]T, total), make([]T, total)
	noteStrided(pe, call, event.Reads, src, srcStride, total)
	copyBlocks(sent, 1, src, srcStride, 1, total)
	team.Group().AllToAll(call, e, mem.Bytes(received), mem.Bytes(sent))
	noteStrided(pe, call, event.Writes, dst, dstStride, total)
	copyBlocks(dst, dstStride, received, 1, 1, total)
}

func noteStrided[T any](pe *core.PE, call string, kind event.AccessKind, buffer []T, stride, n int) {
	if size := mem.SizeOf[T](); size*n > 0 {
		pe.Tools().Touch(event.Access{Kind: kind, Call: call, Count: n, Size: size, Stride: stride * size}, mem.Bytes(buffer))
	}
}
