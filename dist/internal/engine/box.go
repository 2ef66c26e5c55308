package engine

import (
	"slices"
	"strconv"

	"github.com/farside/farside/internal/core/distcore"
)

// A Box is one kind of message, with the same id on every PE.
type Box struct {
	// Call is the program's name for sending to the box.
	Call string
	// Handle takes messages from one PE. They are aligned for any type, and are the handler's until it returns.
	Handle func(from int, data []byte)
	// Answers says that the box still takes messages while its PE finalizes, as other PEs may be waiting for replies.
	Answers bool

	engine  *Engine
	id      int
	subject distcore.Subject
	goneFor string
}

// Open gives a box its id, and returns its writer. Every PE opens its boxes in the same order, before a collective of the world.
func (e *Engine) Open(b *Box) *Writer {
	if b.engine, b.id = e, slices.Index(e.boxes, nil); b.id < 0 {
		b.id, e.boxes = len(e.boxes), append(e.boxes, nil)
	}
	e.boxes[b.id], b.subject = b, distcore.SubjectOf("objects", "number "+strconv.Itoa(b.id))
	return b.NewWriter(nil)
}

// Engine returns the engine that the box belongs to.
func (b *Box) Engine() *Engine { return b.engine }

// CheckLive panics if the box is gone.
func (b *Box) CheckLive(call string) {
	if b.goneFor != "" {
		panic(b.engine.pe.Faultf(call, "used after %s", b.goneFor))
	}
}

// Wait is the engine's, in a call for which the PEs must give the same box.
func (b *Box) Wait(call string) {
	b.CheckLive(call)
	b.engine.WaitAndSum(call, b.subject, 0)
}

// Close follows a Wait.
func Close(cause string, boxes ...*Box) {
	for _, b := range boxes {
		b.engine.boxes[b.id], b.goneFor = nil, cause
	}
}

// Free is Wait and then Close and drop, which may be nil, for a call that programs defer. The first box stands for the rest.
func Free(panicked any, drop func(), boxes ...*Box) {
	const call = "dist.Free"
	boxes[0].engine.pe.CleanUp(call, panicked, func() {
		boxes[0].Wait(call)
		Close("Free", boxes...)
		if drop != nil {
			drop()
		}
	})
}

// Dispatch sends a batch that a writer of another goroutine has handed over.
func (e *Engine) Dispatch(call string, b *Batch) {
	e.dispatchAs(call, b)
	e.keepUp(call)
}

func (e *Engine) dispatchAs(call string, b *Batch) {
	if e.enter(call) {
		defer e.leave()
	}
	e.dispatch(b)
}

func (e *Engine) dispatch(b *Batch) {
	h := headerOf(b.bytes)
	defer e.pe.Sending(e.boxes[h.box].Call, int(h.to), h.size).End()
	h.stamp = e.stamp.Load()
	e.made++
	if int(h.to) == e.pe.Rank() {
		e.own.push(b.bytes, b, &e.linkPool)
	} else {
		l := &e.links[e.route(int(h.to))]
		e.enqueue(b.bytes, b)
		if e.pump(l, false) {
			e.memory.Hurry(e.call)
		}
	}
}

// isGathering reports whether flush would do anything.
func (e *Engine) isGathering() bool {
	return len(e.open) > 0 || slices.ContainsFunc(e.queued, func(l *link) bool { return !l.isStalled })
}

// flush sends every part-filled batch, as far as there is room.
func (e *Engine) flush() {
	for i, o := range e.open {
		o.Flush()
		e.open[i] = nil
	}
	e.open = e.open[:0]
	e.pumpAll(true)
}
