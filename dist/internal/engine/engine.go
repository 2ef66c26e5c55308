// Package engine moves batches of messages between PEs, and runs their handlers. It knows only bytes.
//
// A sender gathers messages in a Lane for each target. A full lane becomes a frame, which waits in
// the queue of a link until there is room in the peer's ring. The peer handles it where it lies.
//
//	Writer.Lanes[to] -> link.queue -> the peer's ring -> Box.Handle
package engine

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/farside/farside/internal/core/distcore"
)

// Limits are the sizes at which the engine changes its ways.
type Limits struct {
	// DirectUpTo is the largest job in which each PE has a link to every other.
	DirectUpTo int
	// ScanUpTo is the most links of which a PE looks at every one, with no news.
	ScanUpTo int
	// LargestBatch is in bytes, with the frame's header.
	LargestBatch int
	// Handlers never wait, so their frames pile up. Above BrakeOn bytes, a PE stops all PEs' sends from outside handlers.
	BrakeOn int
}

// Default has the limits of new engines. Its batch is what the network sends in one piece, with room
// for a signal. Tests lower them, so that small jobs do what otherwise only large ones would.
var Default = Limits{DirectUpTo: 256, ScanUpTo: 16, LargestBatch: 48<<10 - 128, BrakeOn: 1 << 20}

func (l *Limits) brakeOff() int { return l.BrakeOn / 4 }

// An Engine is one PE's end of all its boxes. One goroutine uses it at a time.
type Engine struct {
	pe *distcore.PE
	Limits
	grid
	rings
	lanePool, linkPool pool

	links   []link
	watched []uint64    // a bit for each link whose ring may have frames, besides those in the news
	queued  []*link     // those whose queue is not empty
	own     queue       // frames for this PE that lie in no ring: its own, and those that the porter has kept
	late    *lateFrames // nil without chaos
	brakes  bool        // this PE has raised the brake

	boxes []*Box // by id; nil where one was freed
	open  []*Writer

	// stamp counts the collectives of the world that this PE has finished.
	stamp atomic.Uint64
	// These count frames. The last is the sum of all PEs' handled in the latest tally.
	made, handled, handledByAll uint64

	user     atomic.Uint64 // the callers.Running of the goroutine that is in the engine
	closing  string        // the name of Finalize, once that has begun
	isClosed bool
	isInWait bool
	call     string // the program's latest
	current  delivery
	deliver  func() // handles current
}

// Find returns a PE's engine, or nil if it has none yet.
func Find(pe *distcore.PE) *Engine {
	e, _ := pe.Engine().(*Engine)
	return e
}

// Start returns a PE's engine. It is collective, and makes one if need be.
func Start(pe *distcore.PE, call string) (*Engine, error) {
	pe.RunPostponed()
	if Find(pe) != nil {
		return Find(pe), nil
	}
	pe.Call(call).Sum(0) // names the call to a PE that makes another
	e := &Engine{pe: pe, Limits: Default, grid: newGrid(pe, Default.DirectUpTo)}
	e.linkPool.size, e.lanePool.size = e.batchSizes(e.LargestBatch)
	if draw := pe.ChaosForFrames(); draw != nil {
		e.late = &lateFrames{draw: draw}
	}
	if err := e.openRings(call); err != nil {
		return nil, err
	}
	e.deliver = func() { e.current.box.Handle(e.current.from, e.current.data) }
	pe.Install(e)
	return e, nil
}

// PE returns the PE that the engine belongs to.
func (e *Engine) PE() *distcore.PE { return e.pe }

// Poll sends what is gathered, and handles what has come.
func (e *Engine) Poll(call string) {
	if e.enter(call) {
		defer e.leave()
		e.flush()
		if e.receive() {
			e.flush()
		}
		e.await(call, false, func() bool { return true }, e.describeBacklog)
	}
}

// Await handles messages until done reports true. Only a handler may bring that about, or a goroutine that then rings the PE.
// With flushes, it sends part-filled batches whenever it has nothing else to do.
func (e *Engine) Await(call string, flushes bool, done func() bool, describe func() string) {
	e.pe.RefuseInHandler(call)
	if e.enter(call) {
		defer e.leave()
	}
	e.await(call, flushes, done, describe)
}

func (e *Engine) await(call string, flushes bool, done func() bool, describe func() string) {
	for !done() || e.brakes { // which would stop all PEs for as long as the program is away
		switch {
		case e.receive():
			e.pumpAll(false)
		case flushes && e.isGathering():
			e.flush()
		case !e.pumpAll(true): // other PEs may be waiting for what passes through this one
			e.pe.Await(call, func() bool { return done() && !e.brakes || e.canMove() }, describe)
		}
	}
}

// keepUp follows a full batch from outside a handler. It waits while the PEs hold too much.
func (e *Engine) keepUp(call string) {
	if e.enter(call) {
		defer e.leave()
		e.receive()
		e.pumpAll(false)
		if !e.mayGoOn() {
			e.await(call, false, e.mayGoOn, e.describeBacklog)
		}
	}
}

// PassOn sends the frames that are waiting for a shared link's batch to fill.
func (e *Engine) PassOn(call string) {
	if !e.isDirect() && e.enter(call) {
		defer e.leave()
		e.pumpQueued(true)
	}
}

// Wait returns when every PE's messages, and all that they caused, have been handled. It is collective.
//
// That is so when all PEs, each idle, have made no more frames than they had handled a tally earlier. wait.pml is a model of this.
func (e *Engine) Wait(call string) { e.WaitAndSum(call, distcore.Subject{}, 0) }

// WaitAndSum is Wait in a call whose PEs must give the same subject. It adds up a number of each.
func (e *Engine) WaitAndSum(call string, subject distcore.Subject, n uint64) (sum uint64) {
	e.pe.RefuseInHandler(call)
	if e.enter(call) {
		e.isInWait = true
		defer e.endWait()
	}
	isIdle := func() bool { return len(e.queued) == 0 && !e.Due() }
	for world := e.pe.Call(call); ; {
		e.await(call, true, isIdle, e.describeBacklog)
		sums := world.Tally(subject, distcore.Counts{e.made, e.handled, n})
		isOver := sums[0] == e.handledByAll
		e.handledByAll = sums[1]
		if isOver {
			return sums[2]
		}
	}
}

func (e *Engine) endWait() {
	e.isInWait = false
	e.leave()
}

// Closing implements distcore.Engine.
func (e *Engine) Closing(call string) {
	e.occupy(call)
	e.closing, e.call = call, call
	e.leave()
	if len(e.open) > 0 {
		e.failForLeftovers(fmt.Sprintf("messages of %s have not been sent", e.open[0].Call))
	}
}

// Close implements distcore.Engine.
func (e *Engine) Close(call string) {
	e.occupy(call)
	e.isClosed = true
	e.leave()
	for _, b := range slices.DeleteFunc(e.boxes, func(b *Box) bool { return b == nil }) {
		b.goneFor = "finalizing"
	}
	e.memory.Quiet(call)
	if e.pe.Call(call).Sum(int(e.made-e.handled)) != 0 {
		e.failForLeftovers("messages have not been handled")
	}
}

func (e *Engine) failForLeftovers(what string) {
	e.pe.Fail(e.pe.Faultf(e.closing, "%s; call dist.Wait first", what))
}
