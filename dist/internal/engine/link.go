package engine

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
)

const (
	batchesPerRing = 8
	// The receiver tells the sender of the room that it has made, once that is so large a part of the ring.
	creditsPerRing = 4
	// ringContext keeps the engine's operations apart from the program's.
	ringContext core.ContextID = math.MaxUint32 - 1
)

// rings is this PE's copy of the symmetric block. Peers write it, and each counter only grows.
type rings struct {
	block    *core.Block
	ringSize int
	brake    *atomic.Uint64  // how many PEs have raised it
	written  []atomic.Uint64 // by link: the bytes that the peer has put into this PE's ring
	credited []atomic.Uint64 // by link: the bytes that the peer has taken out of its own
	data     []byte          // a ring for each link
}

// A link is this PE's end of a stream of frames in each direction.
type link struct {
	peer int
	back int // the peer's number for the link

	queue
	begun     int    // bytes of the queue's head that have gone
	sent      uint64 // bytes in all
	isQueued  bool
	isStalled bool // a batch is waiting for room

	read, creditedBack uint64
	dueAt              uint64 // the stamp that the next frame needs
	partial            []byte // a frame that did not lie in the ring in one piece
}

func (e *Engine) openRings(call string) (err error) {
	count := e.linkCount()
	counters := (count*8 + 127) &^ 127
	e.ringSize = batchesPerRing * e.linkPool.size
	if e.block, err = e.pe.Alloc(call, core.Request{Size: 128 + 2*counters + count*e.ringSize, Align: 128, Zero: true}); err != nil {
		return err
	}
	own := e.block.In(e.pe.LocalRank(e.pe.Rank()))
	e.brake, e.data = mem.As[atomic.Uint64](own), own[128+2*counters:]
	e.written, e.credited = mem.View[atomic.Uint64](own[128:], count), mem.View[atomic.Uint64](own[128+counters:], count)
	e.links = make([]link, count)
	for i := range e.links {
		if place := e.peerOf(i); place < len(e.rankAt) {
			e.links[i] = link{peer: int(e.rankAt[place]), back: e.linkOf(place, e.self)}
		}
	}
	return nil
}

// on returns the target on a PE that matches some memory of this PE's block.
func (e *Engine) on(rank int, own []byte) core.Target {
	offset := mem.Address(own) - mem.Address(mem.BytesOf(e.brake))
	return core.Target{At: e.block.Ref(), Rank: rank, Context: ringContext}.Plus(int(offset))
}

func (e *Engine) add(rank int, word *atomic.Uint64, n uint64) {
	e.pe.Unobserved().Atomic(e.call, e.on(rank, mem.BytesOf(word)), core.Atomic{Op: core.AtomicAdd, Width: 8, Operand: n}, nil, core.Blocking)
}

// enqueue takes a frame for another PE, as queue.push does.
func (e *Engine) enqueue(frame []byte, own *Batch) {
	i := e.route(int(headerOf(frame).to))
	l := &e.links[i]
	l.push(frame, own, &e.linkPool)
	if !l.isQueued {
		l.isQueued, e.queued = true, append(e.queued, l)
	}
}

func (e *Engine) roomOn(l *link) int {
	return e.ringSize - int(l.sent-e.credited[e.route(l.peer)].Load())
}

// canSend waits for more than a little room, which the peer is sure to grant.
func (e *Engine) canSend(l *link) bool {
	return e.roomOn(l) >= min(len(l.head().bytes)-l.begun, e.ringSize/creditsPerRing)
}

// pump puts a link's queue into the peer's ring, as far as there is room. Without all, a shared link keeps its last batch to fill it.
func (e *Engine) pump(l *link, all bool) (moved bool) {
	transport := e.pe.Unobserved()
	for l.len() > 1 || l.len() == 1 && (all || e.isDirect() || l.isStalled || l.size > e.linkPool.size) {
		if l.isStalled = !e.canSend(l); l.isStalled {
			return moved
		}
		at, rest := int(l.sent%uint64(e.ringSize)), l.head().bytes[l.begun:]
		part := rest[:min(len(rest), e.roomOn(l), e.ringSize-at)]
		signal := core.Signal{At: e.on(l.peer, mem.BytesOf(&e.written[l.back])).At, Update: core.Atomic{Op: core.AtomicAdd, Width: 8, Operand: uint64(len(part))}}
		transport.Fence(e.call, ringContext) // or this signal might vouch for an earlier put that is still on its way
		transport.PutSignal(e.call, e.on(l.peer, e.data[l.back*e.ringSize+at:]), part, core.Blocking, signal)
		l.sent, l.begun, moved = l.sent+uint64(len(part)), l.begun+len(part), true
		if len(part) == len(rest) {
			l.pop().release()
			l.begun = 0
		} else {
			l.isStalled = true // so that the rest follows
		}
	}
	return moved
}

// pumpAll is pumpQueued, and then sets the brake by what is left.
func (e *Engine) pumpAll(all bool) (moved bool) {
	moved = e.pumpQueued(all)
	if backlog := e.backlog(); backlog > e.BrakeOn || backlog < e.brakeOff() {
		e.setBrake(backlog > e.BrakeOn)
	}
	return moved
}

// pumpQueued pumps every link, and reports whether anything left.
func (e *Engine) pumpQueued(all bool) (moved bool) {
	if len(e.queued) > 0 {
		e.queued = slices.DeleteFunc(e.queued, func(l *link) bool {
			moved = e.pump(l, all) || moved
			l.isQueued = l.len() > 0
			return !l.isQueued
		})
	}
	if moved {
		e.pe.Hurry(e.call, ringContext)
	}
	return moved
}

// backlog returns the bytes that are waiting for a handler to catch up.
func (e *Engine) backlog() int {
	total := e.own.size
	for _, l := range e.queued {
		if l.isStalled && l.len() > 1 { // one large message is no pile
			total += l.size
		}
	}
	return total
}

func (e *Engine) setBrake(on bool) {
	if e.brakes == on {
		return
	}
	change := uint64(1)
	e.brakes = on
	if !on {
		change = math.MaxUint64
	}
	for rank := range e.pe.Size() {
		e.add(rank, e.brake, change)
	}
	e.pe.Hurry(e.call, ringContext)
}

func (e *Engine) stalledLink() int {
	return slices.IndexFunc(e.queued, func(l *link) bool { return l.isStalled })
}

// mayGoOn reports whether a send from outside a handler may return.
func (e *Engine) mayGoOn() bool {
	return e.stalledLink() < 0 && e.own.size < e.brakeOff() && int64(e.brake.Load()) <= 0
}

func (e *Engine) describeBacklog() string {
	if i := e.stalledLink(); i >= 0 {
		return fmt.Sprintf("for PE %d to handle messages", e.queued[i].peer)
	}
	return "for other PEs to handle messages"
}

// canMove reports whether receive or pumpAll would do anything.
func (e *Engine) canMove() bool {
	for i := range e.links {
		if l := &e.links[i]; e.written[i].Load() != l.read && l.dueAt <= e.stamp.Load() {
			return true
		}
	}
	return e.own.size > 0 || e.late.isAnyDue() || slices.ContainsFunc(e.queued, func(l *link) bool { return l.isStalled && e.canSend(l) })
}
