package shmem

import (
	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/coll"
)

// A Request is a collective that has been started, and runs while the program does something else.
//
// All members of the team must start the same collectives in the same order. A start never waits for
// another member. Once all have started, each one's [Request.Wait] returns, whatever the others are
// doing. Any number of requests may be open, and each member may wait for them in any order. The
// team's blocking collectives may run meanwhile; they have an order of their own, and never meet a started one.
//
// A request is open until Wait returns, or [Request.Test] reports true. Until then, do not write its src, use its
// dst, or free either. To finalize, or to destroy the team, with an open request is misuse.
//
// MPI: MPI_Request.
type Request struct{ _ coll.Request }

func (r *Request) core() *coll.Request { return mem.Cast[coll.Request](r) }

// Wait blocks until the collective is complete on this PE. It panics if the members started
// calls that differ. It does nothing if r is nil, or no longer open.
//
// Like a blocking collective of the world, Wait for a request of the world runs package dist's handlers.
//
// MPI: MPI_Wait.
func (r *Request) Wait() {
	if r.core().IsOpen() {
		r.core().Wait("Request.Wait")
	}
}

// Test reports whether the collective is complete on this PE, and is then as good as [Request.Wait].
// It does not block. The collective advances whether Test is called or not.
//
// MPI: MPI_Test.
func (r *Request) Test() bool { return !r.core().IsOpen() || r.core().Test("Request.Test") }

// StartReduce starts a [Reduce], whose result has the same bits. See [Request] for the rules.
//
// MPI: MPI_Iallreduce.
func StartReduce[T Number](t *Team, op Op, dst, src []T) *Request {
	const call = "StartReduce"
	team, e := carrying[T](t, call)
	fold := foldFor(team, call, e, op, len(dst), len(src))
	return mem.Cast[Request](team.Queue(call).Reduce(call, e, folds.Op(op), fold, mem.Bytes(dst), mem.Bytes(src)))
}

// StartBarrier starts a [Team.Barrier]. When the request is complete, every member has started it, and the
// operations that each made before that, on the default context, are complete. See [Request] for the rules.
//
// MPI: MPI_Ibarrier.
func StartBarrier(t *Team) *Request {
	const call = "StartBarrier"
	return mem.Cast[Request](t.member(call).Queue(call).Barrier(call))
}

// StartBroadcast starts a [Broadcast]. See [Request] for the rules.
//
// MPI: MPI_Ibcast.
func StartBroadcast[T any](t *Team, root int, dst, src []T) *Request {
	const call = "StartBroadcast"
	team, e := carrying[T](t, call)
	src = broadcastSource(team, call, root, len(dst), src)
	return mem.Cast[Request](team.Queue(call).Broadcast(call, e, root, mem.Bytes(dst), mem.Bytes(src)))
}

// StartFixedCollect starts a [FixedCollect]. See [Request] for the rules.
//
// MPI: MPI_Iallgather.
func StartFixedCollect[T any](t *Team, dst, src []T) *Request {
	const call = "StartFixedCollect"
	team, e := carrying[T](t, call)
	checkLength(team.PE(), call, "dst", len(dst), len(src)*team.Size())
	return mem.Cast[Request](team.Queue(call).FixedCollect(call, e, mem.Bytes(dst), mem.Bytes(src)))
}

// StartAllToAll starts an [AllToAll]. See [Request] for the rules.
//
// MPI: MPI_Ialltoall.
func StartAllToAll[T any](t *Team, dst, src []T) *Request {
	const call = "StartAllToAll"
	team, e := carrying[T](t, call)
	checkParts(team, call, len(dst), len(src))
	return mem.Cast[Request](team.Queue(call).AllToAll(call, e, mem.Bytes(dst), mem.Bytes(src)))
}
