package engine

import (
	"fmt"
	"slices"
)

// A delivery is the frame that is being handled.
type delivery struct {
	box  *Box
	from int
	data []byte
}

// A mode says what becomes of the frames that are for this PE.
type mode bool

const (
	handling mode = true
	keeping  mode = false // in Engine.own, for later
)

// receive handles the frames that have come so far, and reports whether there were any.
func (e *Engine) receive() (moved bool) {
	for range e.own.len() { // first, as those that were kept are older than any in the rings
		b := e.own.pop()
		for rest := b.bytes; len(rest) > 0; {
			size := headerOf(rest).frameSize()
			e.take(rest[:size], handling)
			rest = rest[size:]
		}
		b.release()
		moved = true
	}
	moved = e.drainAll(handling) || moved
	for e.late.isAnyDue() {
		e.handle(e.late.next())
		moved = true
	}
	return moved
}

func (e *Engine) drain(l *link, ring []byte, written uint64, m mode) (moved bool) {
	for l.read < written {
		bytes := ring[l.read%uint64(len(ring)):]
		bytes = bytes[:min(len(bytes), int(written-l.read))]
		h := headerOf(bytes)
		if len(l.partial) > 0 {
			h = headerOf(l.partial)
		} else {
			l.dueAt = h.stamp
		}
		if l.dueAt > e.stamp.Load() || m == keeping && e.isJammedToward(int(h.to)) {
			break
		}
		size := h.frameSize()
		bytes = bytes[:min(len(bytes), size-len(l.partial))]
		if len(bytes) == size {
			e.take(bytes, m)
		} else {
			e.takePart(l, bytes, size, m)
		}
		l.read, moved = l.read+uint64(len(bytes)), true
		if room := l.read - l.creditedBack; room >= uint64(len(ring)/creditsPerRing) {
			l.creditedBack = l.read
			e.memory.Add(e.call, l.peer, &e.credited[l.back], room)
			e.memory.Hurry(e.call)
		}
	}
	return moved
}

// isJammedToward bounds what the porter queues for others, as it cannot raise the brake.
// That holds nobody up for good: a frame's second hop is its last, and a blocked PE takes all that is its own.
func (e *Engine) isJammedToward(rank int) bool {
	return rank != e.pe.Rank() && e.links[e.route(rank)].size > e.BrakeOn
}

// takePart copies together a frame that does not lie in the ring in one piece.
func (e *Engine) takePart(l *link, part []byte, size int, m mode) {
	l.partial = append(slices.Grow(l.partial, size-len(l.partial)), part...)
	if len(l.partial) < size {
		return
	}
	e.take(l.partial, m)
	l.partial = l.partial[:0]
	if size > e.ringSize {
		l.partial = nil
	}
}

// take handles or keeps a whole frame, or passes it on.
func (e *Engine) take(frame []byte, m mode) {
	switch {
	case int(headerOf(frame).to) != e.pe.Rank():
		e.enqueue(frame, nil)
	case m == keeping:
		e.own.push(frame, nil, &e.linkPool)
	case e.late != nil:
		e.late.hold(frame)
		for e.late.isFull() {
			e.handle(e.late.next())
		}
	default:
		e.handle(frame)
	}
}

func (e *Engine) handle(frame []byte) {
	h := headerOf(frame)
	b := e.boxes[h.box]
	if e.closing != "" && !b.Answers {
		e.failForLeftovers(fmt.Sprintf("messages of %s from PE %d have not been handled", b.Call, h.from))
	}
	e.current = delivery{b, int(h.from), frame[headerSize:][:h.size:h.size]}
	e.pe.RunHandler(e.deliver)
	e.current = delivery{}
	e.handled++
}
