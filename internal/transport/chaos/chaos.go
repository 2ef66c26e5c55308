// Package chaos is a transport that delivers operations as late and as out of
// order as OpenSHMEM allows, through the transport that it wraps.
//
// Each operation is held in one of the next few waves, chosen by the seed.
// Waves leave one after the other, with a pause between them in which the other
// PEs can see what has arrived so far. Within a wave operations keep their
// order, so a fence only has to keep later operations out of earlier waves.
//
// Waves leave when a quiet asks for them, when the PE waits or polls for a
// value, when too much is held, or else by a courier goroutine.
package chaos

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/wait"
)

const (
	// A put is held in fragments of up to maxFragment, which part only between words.
	maxFragment = 32 << 10
	wordSize    = 8
	// A PE that reads again and again may be waiting for what it has yet to deliver.
	readsPerWave = 8
)

// A Transport implements core.Chaos for one PE.
type Transport struct {
	pe    *core.PE
	inner core.Transport

	mu      sync.Mutex
	choices *rand.PCG // drawn from once or twice for each operation, and for nothing else
	queue
	order
	reads int
	// lent has the PEs whose memory the program may store to by itself.
	lent         []bool
	holdsForLent bool
	pauses       allowance
	frameDelays  allowance

	holding atomic.Bool
	courier courier
}

// Install puts a PE, which has its network and has not called Init, under chaos.
func Install(pe *core.PE, seed uint64) *Transport {
	stream := uint64(pe.Rank()) * 3
	t := &Transport{
		pe: pe, inner: pe.Transport(), choices: rand.NewPCG(seed, stream), lent: make([]bool, pe.Size()),
		queue:       newQueue(),
		pauses:      newAllowance(pauseLengths, pe.Size(), rand.NewPCG(seed, stream+1)),
		frameDelays: newAllowance(frameLengths, pe.Size(), rand.NewPCG(^seed, stream)),
		courier:     newCourier(newAllowance(courierLengths, pe.Size(), rand.NewPCG(seed, stream+2))),
	}
	t.lent[pe.Rank()] = true
	pe.Disorder(t)
	wait.Go(t.runCourier)
	return t
}

// Capabilities implements core.Transport.
func (*Transport) Capabilities() core.Capabilities { return core.Capabilities{} }

// Put implements core.Transport.
func (t *Transport) Put(call string, to core.Target, src []byte, c core.Completion) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.holdPut(call, to, src, c)
}

// PutSignal implements core.Transport.
func (t *Transport) PutSignal(call string, to core.Target, src []byte, c core.Completion, s core.Signal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hold(operation{call: call, kind: update, at: s.Beside(to), atomic: s.Update}, t.holdPut(call, to, src, c))
}

// PutStrided implements core.Transport.
func (t *Transport) PutStrided(call string, to core.Target, src []byte, s core.Strides) {
	for i := range s.Count {
		t.Put(call, s.Remote(to, i), s.Local(src, i), core.Blocking)
	}
}

// holdPut returns the last wave that has a fragment of the put.
func (t *Transport) holdPut(call string, to core.Target, src []byte, c core.Completion) (last uint64) {
	t.showToRaceDetector(to, len(src), race.Write)
	race.Read(src)
	for first := true; len(src) > 0; first = false {
		n := min(len(src), maxFragment)
		if first && n > 2*wordSize { // the words of one put have no order either
			n = 2*wordSize + int(t.choices.Uint64()%uint64(n-2*wordSize))
		}
		if n < len(src) {
			n -= int(to.Plus(n).At % wordSize)
		}
		if c == core.Blocking {
			last = max(last, t.holdCopy(call, to, src[:n]))
		} else {
			last = max(last, t.hold(operation{call: call, kind: put, at: to, buffer: borrow.Keep(src[:n])}, 0))
		}
		to, src = to.Plus(n), src[n:]
	}
	return last
}

// Get implements core.Transport. No fence orders a get.
func (t *Transport) Get(call string, from core.Target, dst []byte, c core.Completion) {
	if c == core.Blocking {
		t.inner.Get(call, from, borrow.Hide(dst), c)
		t.noteRead()
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.showToRaceDetector(from, len(dst), race.Read)
	t.hold(operation{call: call, kind: get, at: from, buffer: borrow.Keep(dst)}, 0)
}

// GetStrided implements core.Transport.
func (t *Transport) GetStrided(call string, from core.Target, dst []byte, s core.Strides) {
	t.inner.GetStrided(call, from, borrow.Hide(dst), s)
	t.noteRead()
}

// Atomic implements core.Transport.
func (t *Transport) Atomic(call string, at core.Target, a core.Atomic, result []byte, c core.Completion) {
	if result != nil && c == core.Blocking {
		t.deliverFenced(call, at)
		t.inner.Atomic(call, at, a, borrow.Hide(result), c)
		t.noteRead()
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if result == nil {
		t.hold(operation{call: call, kind: update, at: at, atomic: a}, 0)
	} else {
		t.hold(operation{call: call, kind: fetch, at: at, atomic: a, buffer: borrow.Keep(result)}, 0)
	}
}

// deliverFenced delivers what a fence has put before the next operation on a target.
func (t *Transport) deliverFenced(call string, to core.Target) {
	if !t.Holding() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.streamOf(to); s.floor >= t.front {
		t.deliverWhere(func(o *operation) bool { return o.stream == s && o.serial <= s.fencedUpTo }, nil)
		s.floor = 0
		t.inner.Fence(call, to.Context)
	}
}

func (t *Transport) noteRead() {
	if !t.Holding() {
		return
	}
	t.mu.Lock()
	t.reads++
	due := t.reads%readsPerWave == 0
	t.mu.Unlock()
	if due {
		t.advance()
	}
}

// Fence implements core.Transport.
func (t *Transport) Fence(call string, id core.ContextID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fence(id)
	// A fence also orders the plain stores that follow it, which no transport sees.
	if t.holdsForLent {
		t.deliverWhere(func(o *operation) bool { return o.at.Context == id && o.kind != get && t.lent[o.at.Rank] }, t.pause)
	}
	t.inner.Fence(call, id)
}

// Lend implements core.Transport.
func (t *Transport) Lend(rank int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.lent[rank] {
		t.lent[rank] = true
		t.deliverWhere(func(o *operation) bool { return o.at.Rank == rank }, nil) // a fence may have passed
	}
}

// Quiet implements core.Transport.
func (t *Transport) Quiet(call string, id core.ContextID) {
	t.deliverContext(id)
	t.inner.Quiet(call, id)
}

// QuietOn implements core.Transport.
func (t *Transport) QuietOn(call string, id core.ContextID, ranks []int) {
	t.mu.Lock()
	t.deliverWhere(func(o *operation) bool { return o.at.Context == id && slices.Contains(ranks, o.at.Rank) }, t.pause)
	t.mu.Unlock()
	t.inner.Quiet(call, id)
}

func (t *Transport) deliverContext(id core.ContextID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.deliverWhere(func(o *operation) bool { return id == core.AllContexts || o.at.Context == id }, t.pause)
}

// Holding implements wait.Mover.
func (t *Transport) Holding() bool { return t.holding.Load() }

// Advance implements wait.Mover. The value that a call waits for may depend on what is held.
// Any other wait delivers nothing, so that a program which takes a sync for a barrier is caught.
func (t *Transport) Advance(kind wait.Kind) bool {
	return (kind == wait.Memory || kind == wait.Cancellable) && t.advance()
}

func (t *Transport) advance() bool {
	if !t.Holding() {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pause()
	t.deliverWave()
	return true
}

// showToRaceDetector has a race reported at the line that asked for an access, not where it is delivered.
func (t *Transport) showToRaceDetector(at core.Target, n int, access func([]byte)) {
	if race.Enabled && t.pe.Near(at.Rank) {
		access(t.pe.NearBytes(at, n))
	}
}
