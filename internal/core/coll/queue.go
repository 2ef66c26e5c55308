package coll

import (
	"sync"
	"sync/atomic"

	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
)

// A Queue has one member's requests on a team. They run one after the other on a twin of the team's group, so
// they never meet a blocking collective. A goroutine claims the first to run it: one in Wait, or else the worker.
type Queue struct {
	// Quiet completes the PE's operations before a barrier. It is nil if none is ever in transit.
	Quiet func(call string)
	// Go starts the worker.
	Go func(func())

	self *Self
	twin *Group // belongs to the goroutine with the claim, or else to the holder of mu
	open atomic.Int64

	mu          sync.Mutex
	first, last *Request // those that are not done
	started     uint64
	isClaimed   atomic.Bool // written under mu
	isUrgent    bool        // the worker is to finish the first, though the others need no more of it
	worker
}

func twinID(id uint64) uint64 { return id + 1 }

// NewQueue returns a queue for the group. Offset is that of a second area, as for Join.
func (g *Group) NewQueue(offset job.Offset) (*Queue, error) {
	twin, err := Join(g.self, g.members, twinID(g.id), offset)
	if err != nil {
		return nil, err
	}
	twin.list = g.list // the member that fills the twin's may be the one that a hang report must name
	if local := twin.onHost(); local.tree != nil {
		local.watchRoot() // a member that computes fills no relay
	}
	return &Queue{self: g.self, twin: twin}, nil
}

// Open returns how many requests are open.
func (q *Queue) Open() int { return int(q.open.Load()) }

// Vacate is as for a Group. No request may be open.
func (q *Queue) Vacate(name job.Name) {
	q.dismissWorker()
	q.twin.Vacate(name)
}

func (q *Queue) start(r *Request) *Request {
	bytes := max(len(r.src), r.s.Bytes)
	if r.s.What.kind() == Barrier {
		bytes = event.None
	}
	defer q.twin.observe(r.call, bytes).End()
	q.mu.Lock()
	defer q.unlock()
	q.started++
	q.open.Add(1)
	r.queue, r.number = q, q.started
	if q.self.Tools != nil {
		r.noteStart()
	}
	if q.first == nil {
		q.first = r
	} else {
		q.last.next = r
	}
	q.last = r
	q.settle()
	return r
}

// settle follows each change, under mu. It does what needs no waiting, and calls the worker if the others need more.
func (q *Queue) settle() {
	if q.isClaimed.Load() {
		return
	}
	for r := q.first; r != nil; r = q.first {
		if !r.hasBegun && q.canBegin(r) {
			q.begin(r)
		}
		if r.next == nil || !q.isDue(r) {
			break
		}
		q.finish(r)
		q.retireFirst()
	}
	if q.needsWorker() {
		q.callWorker()
	}
}

func (q *Queue) needsWorker() bool {
	r := q.first
	return r != nil && !q.isClaimed.Load() && (!r.hasBegun || r.next != nil || q.isUrgent)
}

func (q *Queue) retireFirst() {
	r := q.first
	q.first, q.isUrgent = r.next, false
	if q.first == nil {
		q.last = nil
	}
	r.next, r.dst, r.src = nil, nil, nil
	r.isDone.Store(true) // publishes the result; pairs with the loads in Wait and Test
}

// look is what a Test can do for the first request.
func (q *Queue) look() {
	q.mu.Lock()
	defer q.unlock()
	switch r := q.first; {
	case r == nil || q.isClaimed.Load():
		return
	case q.isDue(r):
		q.finish(r)
		q.retireFirst()
	case q.twin.across != nil: // only receiving tells whether a message has come
		q.isUrgent = true
	}
	q.settle()
}

// Urge has the worker finish the first request, in a PE that has long been blocked. So a
// disagreement, or a member that will never come, is found, and a hang report sees that this PE has started.
func (q *Queue) Urge() {
	q.mu.Lock()
	defer q.unlock()
	q.isUrgent = q.first != nil
	q.settle()
}

// claimFor returns the first request, which the caller must run. It returns nil if goal is done, or another goroutine has the claim.
func (q *Queue) claimFor(goal *Request) *Request {
	q.mu.Lock()
	defer q.unlock()
	if goal.isDone.Load() || q.isClaimed.Swap(true) {
		return nil
	}
	return q.first
}

// run finishes the request that the caller has claimed.
func (q *Queue) run(r *Request) {
	r.fault = q.faultOf(r)
	defer q.self.Job.PEInfo(q.self.Rank).Ring() // for a Wait that found the claim taken
	q.mu.Lock()
	defer q.unlock()
	q.retireFirst()
	q.isClaimed.Store(false)
	q.settle()
}

// faultOf finishes a request, and returns the cause of its fault, which belongs to the goroutine that closes it.
func (q *Queue) faultOf(r *Request) (cause error) {
	defer func() {
		panicked := recover()
		if panicked == nil {
			return
		}
		fault := job.ErrorToFault(panicked)
		if fault == nil {
			panic(panicked)
		}
		cause = fault.Cause
	}()
	q.finish(r)
	return nil
}
