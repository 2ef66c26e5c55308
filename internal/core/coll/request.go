package coll

import (
	"sync/atomic"

	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/cleanup"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// A Request is a collective that has been started. It is open until Wait returns, or Test reports true.
type Request struct {
	queue    *Queue
	number   uint64 // the same on all members
	call     string
	element  *Element
	s        Signature
	fold     folder
	dst, src []byte

	next     *Request // in the queue
	hasBegun bool     // see begin
	fault    error    // written before isDone
	isDone   atomic.Bool
	isClosed atomic.Bool
}

// noElement is that of a barrier.
var noElement Element

// Barrier starts a barrier, which first has the queue's Quiet called.
func (q *Queue) Barrier(call string) *Request {
	return q.start(&Request{call: call, element: &noElement, s: Signature{What: What(Barrier)}})
}

// Reduce starts a Group.Reduce with one of the standard's operations.
func (q *Queue) Reduce(call string, e *Element, op folds.Op, f folds.Func, dst, src []byte) *Request {
	s := e.sign(Reduce, len(src), 0)
	s.What |= What(op) << opShift
	return q.start(&Request{call: call, element: e, s: s, fold: folder(f), dst: dst[:len(src)], src: src})
}

// Broadcast starts a Group.Broadcast that fills dst. Only the root has a src.
func (q *Queue) Broadcast(call string, e *Element, root int, dst, src []byte) *Request {
	q.twin.checkRoot(call, root)
	return q.start(&Request{call: call, element: e, s: e.sign(Broadcast, len(dst), root), dst: dst, src: apart(src, dst, 0)})
}

// FixedCollect starts a Group.FixedCollect.
func (q *Queue) FixedCollect(call string, e *Element, dst, src []byte) *Request {
	n := len(src)
	dst = dst[:n*q.twin.members.Size]
	return q.start(&Request{call: call, element: e, s: e.sign(FixedCollect, n, 0), dst: dst, src: apart(src, dst, q.twin.me*n)})
}

// AllToAll starts a Group.AllToAll.
func (q *Queue) AllToAll(call string, e *Element, dst, src []byte) *Request {
	return q.start(&Request{call: call, element: e, s: e.sign(AllToAll, len(src)/q.twin.members.Size, 0), dst: dst[:len(src)], src: src})
}

func (r *Request) root() int { return int(int32(r.s.Detail)) }

// IsOpen is false for nil, and for the zero Request.
func (r *Request) IsOpen() bool { return r != nil && r.queue != nil && !r.isClosed.Load() }

// Wait blocks until an open request is done, and closes it. It runs the queue itself, unless another goroutine is doing so.
func (r *Request) Wait(call string) {
	q := r.queue
	defer q.twin.observe(call, event.None).End()
	q.self.RefuseCollective(call)
	q.self.Waiter.CleanUps.RunPostponed(cleanup.NoTeam)
	for !r.isDone.Load() {
		if first := q.claimFor(r); first != nil {
			q.run(first)
			continue
		}
		c := wait.Call{Name: call, Kind: wait.Collective, Near: q.twin.across == nil, Errands: q.self.ErrandsIn(q.twin.id)}
		_ = q.self.Waiter.Until(&c, func() bool { return r.isDone.Load() || !q.isClaimed.Load() }, // which has no context to fail with
			func() (string, job.Meeting) { return r.describe(), job.Meeting{} }, nil)
	}
	r.close()
}

// Test is Wait if that would not block, and otherwise reports false.
func (r *Request) Test(call string) bool {
	q := r.queue
	defer q.twin.observe(call, event.None).End()
	q.self.RefuseCollective(call)
	if !r.isDone.Load() {
		q.look()
	}
	if q.self.Waiter.Polled(call, r.isDone.Load(), r.describe) {
		r.close()
		return true
	}
	if errands := q.self.ErrandsIn(q.twin.id); errands != nil {
		errands.Begin(call)
		defer errands.End()
		if errands.Due() {
			errands.Run()
		}
	}
	return false
}

func (r *Request) describe() string { return "for " + r.call }

func (r *Request) close() {
	q := r.queue
	if r.isClosed.Swap(true) {
		return
	}
	q.open.Add(-1)
	if q.self.Tools != nil {
		r.noteClosing()
	}
	if r.fault != nil {
		panic(job.Faultf(q.self.Rank, r.call, "%w", r.fault))
	}
}
