package core

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// Go programs defer their collective clean-ups: Free, Destroy and Finalize. One
// may therefore be running because this PE alone is returning an error, while
// the others are anywhere. That error must get out, and Go gives no way to see it.
//
// So a clean-up that has to wait goes on in the background, and its caller
// returns early if the job is doomed or stuck. The clean-up is then postponed.
// Further ones queue behind it. That goroutine's next collective or wait, and its
// return from Guard, first settle them: they wait for them to finish or fail. In a job
// that is only stuck, and may recover, so does any other call.

// urgeDelay is how often a caller looks whether it should return early.
const urgeDelay = 25 * time.Millisecond

// KeepPanicking takes the result of recover in a clean-up. A panicking PE must not enter one: the others
// are elsewhere, so it would block, and their disagreement would be reported in place of the panic.
func KeepPanicking(cause any) {
	if cause != nil {
		panic(cause)
	}
}

// A cleaner is what a clean-up ends.
type cleaner interface {
	// beginCleanUp does what needs no long wait, and reports whether that was all. If not, finishCleanUp follows.
	beginCleanUp(call string) bool
	finishCleanUp(call string)
}

// A slowCleanUp is one that runs in the background.
type slowCleanUp struct {
	done      chan struct{}
	succeeded bool // written before done is closed
	// withdraw takes it out of job.PEInfo.CleanUps, once no error can follow it.
	withdraw func()
	// It has the program's goroutine run the handlers of messages.
	goroutine uint64
	handlers  chan func()
}

func (slow *slowCleanUp) delegate(pe *PE, handler func()) {
	done := make(chan struct{})
	run := func() {
		defer close(done)
		pe.RunHandler(handler)
	}
	for {
		select {
		case slow.handlers <- run:
			<-done
			pe.self.Waiter.LeaveIfEnded()
			return
		case <-time.After(urgeDelay): // the program may be on its way out
			pe.self.Waiter.LeaveIfEnded()
		}
	}
}

type cleanUps struct {
	sync.Mutex                         // also guards PE.blocks
	postponed  map[uint64]*slowCleanUp // the latest of each goroutine
	running    sync.WaitGroup
	current    atomic.Pointer[slowCleanUp] // that of a collective of the world
	guarded    bool                        // Guard will settle them
}

func (pe *PE) cleanUp(call string, c cleaner) {
	if !pe.self.Waiter.InGo() {
		if !c.beginCleanUp(call) {
			c.finishCleanUp(call)
		}
		return
	}
	pe.self.RefuseCollective(call)
	count := &pe.self.Job.PEInfo(pe.Rank()).CleanUps
	count.Add(1)
	defer count.Add(-1)
	earlier := pe.postponedByCaller()
	if earlier != nil && earlier.isDone() {
		earlier = nil
		pe.settle()
	}
	if earlier == nil && c.beginCleanUp(call) {
		return
	}
	slow := pe.inBackground(earlier, call, c)
	// Outside Guard the process may exit after Finalize, which a job that is only stuck would not survive.
	_, isFinal := c.(finalizer)
	isLast := isFinal && !pe.cleanUps.guarded
	// What handlers have stored is the program's own memory, so no later call could settle before that is read.
	_, hasResults := c.(cleanerFunc)
	mustFinish := isLast || hasResults && pe.self.Job.Urges(job.Doomed) == 0
	if (earlier == nil || mustFinish) && pe.awaitCleanUp(slow, !mustFinish) {
		pe.settle()
		return
	}
	if doom := pe.self.Job.Doom(); isLast && doom != "" && !pe.self.Job.Supervised() { // no launcher will say so if the program exits with status 0
		fmt.Fprintln(os.Stderr, doom)
	}
	pe.postpone(slow)
}

func (slow *slowCleanUp) isDone() bool {
	select {
	case <-slow.done:
		return true
	default:
		return false
	}
}

// join waits for a clean-up. One that fails has ended the job.
func (pe *PE) join(slow *slowCleanUp) {
	for !slow.isDone() {
		select {
		case run := <-slow.handlers:
			run()
		case <-slow.done:
		}
	}
	if !slow.succeeded {
		pe.self.Waiter.LeaveIfEnded()
	}
}

// inBackground finishes a clean-up. If it must wait for an earlier one, it begins it too.
func (pe *PE) inBackground(earlier *slowCleanUp, call string, c cleaner) *slowCleanUp {
	count, caller := &pe.self.Job.PEInfo(pe.Rank()).CleanUps, callers.Here()
	count.Add(1)
	slow := &slowCleanUp{done: make(chan struct{}), handlers: make(chan func()), withdraw: sync.OnceFunc(func() { count.Add(-1) })}
	if earlier != nil {
		earlier.withdraw()
		slow.handlers = earlier.handlers
	}
	pe.cleanUps.running.Add(1)
	wait.Go(func() {
		defer pe.cleanUps.running.Done()
		defer close(slow.done)
		defer slow.withdraw()
		defer func() {
			if cause := recover(); cause != nil {
				pe.End(statusError, caller.Cite(fmt.Sprint(cause)))
			}
		}()
		if earlier != nil {
			<-earlier.done
			if !earlier.succeeded {
				pe.self.Waiter.LeaveIfEnded()
			}
		}
		if _, isTeam := c.(*Team); !isTeam {
			slow.goroutine = callers.Running()
			pe.cleanUps.current.Store(slow)
			defer pe.cleanUps.current.CompareAndSwap(slow, nil)
		}
		pe.self.Waiter.ActFor(caller)
		if earlier == nil || !c.beginCleanUp(call) {
			c.finishCleanUp(call)
		}
		slow.succeeded = true
	})
	return slow
}

// awaitCleanUp reports false if the caller should return before it is done.
func (pe *PE) awaitCleanUp(slow *slowCleanUp, heedStuck bool) (done bool) {
	j := pe.self.Job
	doomed, stuck := j.Urges(job.Doomed), j.Urges(job.Stuck)
	tick := time.NewTicker(urgeDelay)
	defer tick.Stop()
	for j.Urges(job.Doomed) == doomed && (!heedStuck || j.Urges(job.Stuck) == stuck) {
		select {
		case <-slow.done:
			pe.join(slow)
			return true
		case run := <-slow.handlers:
			run()
		case <-tick.C:
		}
	}
	return false
}

func (pe *PE) postpone(slow *slowCleanUp) {
	c := &pe.cleanUps
	c.Lock()
	defer c.Unlock()
	if c.postponed == nil {
		c.postponed = map[uint64]*slowCleanUp{}
	}
	c.postponed[callers.Goroutine()] = slow
	pe.self.Unsettled.Store(true)
	pe.divertCalls(pe.self.Job.Urges(job.Doomed) == 0) // the program may read an array to word its error
}

func (pe *PE) postponedByCaller() *slowCleanUp {
	if !pe.self.Unsettled.Load() || pe.self.Handler.Load() == callers.Running() { // the clean-up may be waiting for that handler
		return nil
	}
	id := callers.Goroutine()
	pe.cleanUps.Lock()
	defer pe.cleanUps.Unlock()
	return pe.cleanUps.postponed[id]
}

// settle waits for the clean-ups that the calling goroutine has postponed. Other
// goroutines go on, as one of them may be what gets the job going again.
func (pe *PE) settle() {
	slow := pe.postponedByCaller()
	if slow == nil {
		return
	}
	slow.withdraw()
	pe.join(slow)
	c := &pe.cleanUps
	c.Lock()
	defer c.Unlock()
	delete(c.postponed, callers.Goroutine())
	if len(c.postponed) == 0 {
		pe.self.Unsettled.Store(false)
		pe.divertCalls(false)
	}
}

// divertCalls sends every call to settle, or no longer does. The fast paths
// test only their block's fields, and are right with either value.
//
//go:norace
func (pe *PE) divertCalls(divert bool) {
	for _, b := range pe.blocks {
		b.Direct, b.InARow = pe.nearDirect, pe.nearInARow
		if divert {
			b.Direct, b.InARow = false, 0
		}
		if b.far != nil {
			b.far.InARow = b.InARow
		}
	}
}
