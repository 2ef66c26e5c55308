package engine

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/distcore"
)

const (
	batchesPerRing = 8
	// The receiver tells the sender of the room that it has made, once that is so large a part of the ring.
	creditsPerRing = 4
)

// rings is this PE's copy of the symmetric block. Peers write it, and each counter only grows.
type rings struct {
	memory   distcore.Memory
	ringSize int
	brake    *atomic.Uint64  // how many PEs have raised it
	written  []atomic.Uint64 // by link: the bytes that the peer has put into this PE's ring
	credited []atomic.Uint64 // by link: the bytes that the peer has taken out of its own
	news     []newsWord      // nil if no link is announced
	data     []byte          // a ring for each link
}

// A link is this PE's end of a stream of frames in each direction.
type link struct {
	peer        int
	back        int  // the peer's number for the link
	isAnnounced bool // see news.go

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
	words := (count + linksPerWord - 1) / linksPerWord
	newsAt := 128 + 2*counters
	dataAt := newsAt + words*mem.SizeOf[newsWord]()
	e.ringSize = batchesPerRing * e.linkPool.size
	if e.memory, err = e.pe.Alloc(call, dataAt+count*e.ringSize); err != nil {
		return err
	}
	own := e.memory.Own
	e.brake, e.news, e.data = mem.As[atomic.Uint64](own), mem.View[newsWord](own[newsAt:], words), own[dataAt:]
	e.written, e.credited = mem.View[atomic.Uint64](own[128:], count), mem.View[atomic.Uint64](own[128+counters:], count)
	e.links = make([]link, count)
	for i := range e.links {
		if place := e.peerOf(i); place < len(e.rankAt) {
			e.links[i] = link{peer: int(e.rankAt[place]), back: e.linkOf(place, e.self)}
		}
	}
	e.watchLinks()
	return nil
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
	for l.len() > 1 || l.len() == 1 && (all || e.isDirect() || l.isStalled || l.size > e.linkPool.size) {
		if l.isStalled = !e.canSend(l); l.isStalled {
			break
		}
		at, rest := int(l.sent%uint64(e.ringSize)), l.head().bytes[l.begun:]
		part := rest[:min(len(rest), e.roomOn(l), e.ringSize-at)]
		e.memory.Write(e.call, l.peer, e.data[l.back*e.ringSize+at:], part, &e.written[l.back])
		l.sent, l.begun, moved = l.sent+uint64(len(part)), l.begun+len(part), true
		if len(part) == len(rest) {
			l.pop().release()
			l.begun = 0
		} else {
			l.isStalled = true // so that the rest follows
		}
	}
	if moved {
		e.announce(l)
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
		e.memory.Hurry(e.call)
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
		e.memory.Add(e.call, rank, e.brake, change)
	}
	e.memory.Hurry(e.call)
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
	return e.isAnyRingDue() || e.own.size > 0 || e.late.isAnyDue() || slices.ContainsFunc(e.queued, func(l *link) bool { return l.isStalled && e.canSend(l) })
}
