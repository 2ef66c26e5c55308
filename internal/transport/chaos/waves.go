package chaos

import (
	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/core"
)

const (
	waveCount = 4
	// Past these bounds on what a PE holds, waves leave at once.
	maxOperations = 1024
	maxCopied     = 512 << 10
)

type kind uint8

const (
	put kind = iota
	get
	update
	fetch
)

// An operation is held, or is a fragment of a put that is.
type operation struct {
	call   string
	at     core.Target
	buffer []byte // the source, the destination or the result
	atomic core.Atomic
	stream *stream // nil for a get
	serial uint64
	kind   kind
}

type wave struct {
	operations []operation
	copies     []byte // the sources of its blocking puts
}

// A queue has the waves numbered from front on.
type queue struct {
	waves        [waveCount]wave
	front        uint64
	held, copied int
}

func newQueue() queue {
	q := queue{front: 1} // a floor of zero is none
	for i := range q.waves {
		q.waves[i] = wave{make([]operation, 0, 64), make([]byte, 0, 1024)}
	}
	return q
}

func (q *queue) wave(number uint64) *wave { return &q.waves[number%waveCount] }

// hold adds o to a wave no earlier than the given one, and returns which.
func (t *Transport) hold(o operation, earliest uint64) uint64 {
	for t.held >= maxOperations || t.copied >= maxCopied {
		t.deliverWave()
	}
	number := max(t.front+t.choices.Uint64()%waveCount, earliest)
	if o.kind != get {
		o.stream = t.streamOf(o.at)
		number = max(number, o.stream.floor)
		o.stream.last = max(o.stream.last, number)
		t.holdsForLent = t.holdsForLent || t.lent[o.at.Rank]
	}
	t.serial++
	o.serial = t.serial
	w := t.wave(number)
	w.operations = append(w.operations, o)
	if t.held++; t.held == 1 {
		t.holding.Store(true)
		t.courier.call()
	}
	return number
}

// holdCopy holds a put whose source is the caller's again on return.
func (t *Transport) holdCopy(call string, to core.Target, src []byte) uint64 {
	number := t.hold(operation{call: call, kind: put, at: to}, 0)
	w := t.wave(number)
	w.copies = append(w.copies, src...)
	w.operations[len(w.operations)-1].buffer = w.copies[len(w.copies)-len(src):]
	t.copied += len(src)
	return number
}

// deliverWave delivers the first wave that has anything.
func (t *Transport) deliverWave() {
	for t.held > 0 {
		w := t.wave(t.front)
		t.front++
		if len(w.operations) > 0 {
			t.deliverFrom(w, 0, nil)
			return
		}
	}
}

// deliverWhere delivers the operations so far that match, wave by wave. They must include all
// that a fence has put before any of them. Pause, if given, comes before each wave, and may unlock.
func (t *Transport) deliverWhere(matches func(*operation) bool, pause func()) {
	upTo := t.serial
	due := func(o *operation) bool { return o.serial <= upTo && matches(o) }
	for number, end := t.front, t.front+waveCount; number < end && t.held > 0; number++ {
		w := t.wave(number)
		if pause != nil && number >= t.front && w.find(due) < len(w.operations) {
			pause()
		}
		if number >= t.front {
			t.deliverFrom(w, w.find(due), due)
		}
	}
}

func (w *wave) find(matches func(*operation) bool) (i int) {
	for i < len(w.operations) && !matches(&w.operations[i]) {
		i++
	}
	return i
}

// deliverFrom delivers w's operations from the given one on: all, or those that are due.
func (t *Transport) deliverFrom(w *wave, first int, due func(*operation) bool) {
	if first == len(w.operations) {
		return
	}
	kept := w.operations[:first]
	for i := first; i < len(w.operations); i++ {
		if o := &w.operations[i]; due == nil || due(o) {
			t.deliver(o)
		} else {
			kept = append(kept, *o)
		}
	}
	t.held -= len(w.operations) - len(kept)
	clear(w.operations[len(kept):]) // lets go of the program's buffers
	w.operations = kept
	if len(kept) == 0 {
		t.copied -= len(w.copies)
		w.copies = w.copies[:0]
	}
	if t.held == 0 {
		t.front += waveCount // past every stream's floor
		t.holdsForLent = false
		t.holding.Store(false)
	}
}

func (t *Transport) deliver(o *operation) {
	t.inner.Fence(o.call, o.at.Context)
	switch o.kind {
	case put:
		if race.Enabled && t.pe.Near(o.at.Rank) { // see showToRaceDetector
			race.UnseenCopy(t.pe.NearBytes(o.at, len(o.buffer)), o.buffer)
		} else {
			t.inner.Put(o.call, o.at, o.buffer, core.Blocking)
		}
		if t.pe.Near(o.at.Rank) { // a waiter that slept through the pause would see nothing amiss
			atom.FullFence()
			t.pe.Job().PEInfo(o.at.Rank).Ring()
		}
	case get:
		t.inner.Get(o.call, o.at, o.buffer, core.NonBlocking)
	case update:
		t.inner.Atomic(o.call, o.at, o.atomic, nil, core.Blocking)
	case fetch:
		t.inner.Atomic(o.call, o.at, o.atomic, o.buffer, core.NonBlocking)
	}
}
