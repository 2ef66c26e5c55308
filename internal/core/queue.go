package core

import (
	"runtime"
	"slices"
	"sync"

	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/host/job"
)

// A queue has the requests of one team, and the name of its area.
type queue struct {
	*coll.Queue
	name job.Name
}

// requests is what a PE's queues share.
type requests struct {
	mu     sync.Mutex // comes after a queue's lock
	queues []*queue   // replaced, never changed

	mayAddPs         bool
	workers, addedPs int
}

// mostAddedPs bounds the threads beyond the program's share of the cores.
const mostAddedPs = 4

// Queue returns where the team's collectives are started. It comes before each start, and waits for no member.
func (t *Team) Queue(call string) *coll.Queue {
	t.pe.self.RefuseCollective(call)
	t.pe.self.Waiter.CleanUps.RunPostponed(t.group.ID())
	t.CheckLive(call)
	if q := t.queue.Load(); q != nil {
		return q.Queue
	}
	q, err := t.openQueue()
	if err != nil {
		panic(t.pe.Faultf(call, "%w", err))
	}
	return q.Queue
}

func (t *Team) openQueue() (*queue, error) {
	pe, all := t.pe, &t.pe.requests
	all.mu.Lock()
	defer all.mu.Unlock()
	if q := t.queue.Load(); q != nil {
		return q, nil
	}
	name, offset, err := pe.namedArea(job.Name{queueName, t.group.ID()}, t.group.Members())
	if err != nil {
		return nil, err
	}
	q := &queue{name: name}
	if q.Queue, err = t.group.NewQueue(offset); err != nil {
		return nil, err
	}
	q.Go = pe.goWork
	if !pe.Can.AllDirect { // direct stores are published by the round itself
		q.Quiet = func(call string) { pe.transport.Quiet(call, DefaultContext) }
	}
	all.queues = append(slices.Clip(all.queues), q)
	t.queue.Store(q)
	return q, nil
}

func (t *Team) closeQueue() {
	q, all := t.queue.Swap(nil), &t.pe.requests
	if q == nil {
		return
	}
	q.Vacate(q.name)
	all.mu.Lock()
	defer all.mu.Unlock()
	all.queues = slices.DeleteFunc(slices.Clone(all.queues), func(other *queue) bool { return other == q })
}

func (all *requests) list() []*queue {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.queues
}

func (pe *PE) urgeRequests() {
	for _, q := range pe.requests.list() {
		q.Urge()
	}
}

// refuseOpenRequests looks at one team, or with nil at all. The program may have left a request open because it is returning an error, which gets out first.
func (pe *PE) refuseOpenRequests(call string, only *Team) {
	for _, q := range pe.requests.list() {
		if q.Open() > 0 && (only == nil || only.queue.Load() == q) {
			fault := pe.Faultf(call, "a started collective is still open; call Wait on each request first")
			pe.self.Waiter.GiveWay(fault, nil)
			panic(fault)
		}
	}
}

// goWork starts a queue's worker, with a P of its own. Otherwise each of its steps would wait for Go to preempt the program, for 10 ms.
func (pe *PE) goWork(work func()) {
	pe.requests.countWorkers(1)
	pe.Go(func() {
		defer pe.requests.countWorkers(-1)
		work()
	})
}

func (all *requests) countWorkers(more int) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.workers += more
	if all.mayAddPs && all.addedPs < min(all.workers, mostAddedPs) {
		all.addedPs++
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
}
