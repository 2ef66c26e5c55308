package engine

import (
	"slices"
	"unsafe"
)

// A Lane gathers the messages for one PE. A sender may write at Start+Used, and add to Used, up to Limit. All zero is a lane with no batch.
type Lane struct {
	Start       unsafe.Pointer // in batch
	Used, Limit int
	batch       *Batch
}

// A Writer is one goroutine's lanes for a box.
type Writer struct {
	*Box
	Lanes []Lane
	// With a Stride, every message has that size, and Limit is a multiple of it. Most is then the most in a batch, or zero.
	Stride, Most int
	// BeforeFlush, if set, adds messages that were held back. See Hold.
	BeforeFlush func()

	handOver func(*Batch) // nil for the engine's own goroutine
	used     []int32      // the lanes that may have a batch
	isUsed   []bool
	isHeld   bool
	isClosed bool
	hasSent  bool // since the last KeepUp
}

// NewWriter returns lanes whose batches go to handOver, for Dispatch.
func (b *Box) NewWriter(handOver func(*Batch)) *Writer {
	n := b.engine.pe.Size()
	return &Writer{Box: b, Lanes: make([]Lane, n), isUsed: make([]bool, n), handOver: handOver}
}

// IsWorkers reports whether the writer is for a goroutine other than the engine's.
func (o *Writer) IsWorkers() bool { return o.handOver != nil }

// Close flushes a worker's writer, and ends it.
func (o *Writer) Close() {
	o.Flush()
	o.isClosed = true
}

// CheckLive panics if the writer or its box is gone.
func (o *Writer) CheckLive(call string) {
	if o.isClosed || o.goneFor != "" {
		o.refuse(call)
	}
}

func (o *Writer) refuse(call string) {
	o.Box.CheckLive(call)
	panic(o.engine.pe.Faultf(call, "the sender is used after its function has returned"))
}

// Reserve returns room for a message, which the caller fills before any other call. KeepUp follows.
func (o *Writer) Reserve(call string, to, size int) []byte {
	if uint(to) >= uint(len(o.Lanes)) || o.Lanes[to].Limit-o.Lanes[to].Used < size {
		o.renew(call, to, size)
	}
	l := &o.Lanes[to]
	l.Used += size
	return unsafe.Slice((*byte)(unsafe.Add(l.Start, l.Used-size)), size)
}

func (o *Writer) renew(call string, to, size int) {
	e := o.engine
	if o.handOver == nil && e.enter(call) {
		defer e.leave()
	}
	o.CheckLive(call)
	e.pe.CheckRank(call, to)
	o.send(to)
	b := e.lanePool.take(headerSize + size)
	room := b.bytes[headerSize:cap(b.bytes)]
	limit := len(room)
	if o.Stride > 0 {
		limit -= limit % o.Stride
		if o.Most > 0 {
			limit = min(limit, o.Most*o.Stride)
		}
	}
	o.Lanes[to] = Lane{unsafe.Pointer(&room[0]), 0, limit, b}
	if !o.isUsed[to] {
		o.isUsed[to], o.used = true, append(o.used, int32(to))
	}
	o.Hold()
}

// BatchSize returns how many bytes of messages a lane usually takes.
func (o *Writer) BatchSize() int { return o.engine.lanePool.size - headerSize }

// Hold has the engine flush the writer when it is next idle.
func (o *Writer) Hold() {
	if !o.isHeld && o.handOver == nil {
		o.isHeld, o.engine.open = true, append(o.engine.open, o)
	}
}

// KeepUp lets handlers run, and waits for slow ones, if a batch has left since it was last called.
func (o *Writer) KeepUp(call string) {
	if o.hasSent {
		o.CatchUp(call)
	}
}

// CatchUp is KeepUp in any case.
func (o *Writer) CatchUp(call string) {
	o.hasSent = false
	if o.handOver == nil {
		o.engine.keepUp(call)
	}
}

func (o *Writer) send(to int) {
	l := o.Lanes[to]
	if l.batch == nil {
		return
	}
	o.Lanes[to], o.hasSent = Lane{}, true
	h := header{size: l.Used, from: int32(o.engine.pe.Rank()), to: int32(to), box: o.id}
	l.batch.bytes = l.batch.bytes[:h.frameSize()]
	*headerOf(l.batch.bytes) = h
	if o.handOver != nil {
		o.handOver(l.batch)
	} else {
		o.engine.dispatch(l.batch)
	}
}

// SendNow sends one lane without waiting for more.
func (o *Writer) SendNow(call string, to int) {
	e := o.engine
	if e.enter(call) {
		defer e.leave()
	}
	o.send(to)
	if to != e.pe.Rank() && !e.isDirect() && e.pump(&e.links[e.route(to)], true) {
		e.memory.Hurry(call)
	}
	if len(o.used) == 1 && int(o.used[0]) == to && o.BeforeFlush == nil {
		o.Flush()
		e.open = slices.DeleteFunc(e.open, func(open *Writer) bool { return open == o })
	}
}

// Flush sends every lane.
func (o *Writer) Flush() {
	if o.BeforeFlush != nil {
		o.BeforeFlush()
	}
	for _, to := range o.used {
		o.send(int(to))
		o.isUsed[to] = false
	}
	o.used, o.isHeld, o.hasSent = o.used[:0], false, false
}
