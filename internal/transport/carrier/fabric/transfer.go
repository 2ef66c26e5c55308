package fabric

import (
	"slices"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/transport/carrier"
)

// transfers are a link's puts and gets. The one with the number n has the slot n % MaxTransfers.
type transfers struct {
	started, finished atomic.Uint64 // written under the carrier's mutex
	slots             [MaxTransfers]transfer
	windows           map[*remoteWindow]struct{}
	retired           []Key // closed, but perhaps still in use
}

type transfer struct {
	isPut bool
	local []byte
	stage *stage // or nil, if the provider uses local itself
}

// A remoteWindow implements carrier.Window.
type remoteWindow struct {
	link *link
	key  Key // nil once it is closed
}

func (l *link) OneSided() carrier.OneSided {
	if !l.carrier.traits.OneSided {
		return nil
	}
	return l
}

func (l *link) Transfers() (started, finished uint64) {
	finished = l.finished.Load()
	return l.started.Load(), finished
}

func (l *link) Import(key []byte) carrier.Window {
	c := l.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.closed || c.traits.Pins && len(c.stages) == 0 && !c.addStage() {
		return nil
	}
	defer sys.HoldClosedStreams()()
	imported, err := l.endpoint.Import(key)
	if err != nil {
		return nil
	}
	if l.windows == nil {
		l.windows = map[*remoteWindow]struct{}{}
	}
	w := &remoteWindow{l, imported}
	l.windows[w] = struct{}{}
	return w
}

func (w *remoteWindow) Put(offset int, src []byte) int { return w.start(true, offset, src) }
func (w *remoteWindow) Get(offset int, dst []byte) int { return w.start(false, offset, dst) }

func (w *remoteWindow) start(isPut bool, offset int, local []byte) (taken int) {
	l, c := w.link, w.link.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	if hasClosedStream.Load() {
		defer sys.HoldClosedStreams()()
	}
	for w.key != nil && taken < len(local) {
		started, finished := l.Transfers()
		if started-finished == MaxTransfers {
			break
		}
		t := Transfer{IsPut: isPut, Slot: int(started % MaxTransfers), Local: local[taken:], Key: w.key, Offset: offset + taken}
		if !l.occupy(&t) {
			break
		}
		if started == finished {
			c.busy = append(c.busy, l)
		}
		l.started.Store(started + 1)
		l.endpoint.Start(t)
		taken += len(t.Local)
	}
	c.ring() // only a poll sees that they have finished
	return taken
}

// occupy takes t's slot. If the provider needs that, it cuts t down to a stage, and reports false if none is free.
func (l *link) occupy(t *Transfer) bool {
	slot := transfer{isPut: t.IsPut, local: t.Local}
	if l.carrier.traits.Pins {
		if slot.stage = l.carrier.takeStage(); slot.stage == nil {
			return false
		}
		slot.local = t.Local[:min(len(t.Local), stageSize)]
		t.Local, t.Region = slot.stage.bytes[:len(slot.local)], slot.stage.region
		if t.IsPut {
			copy(t.Local, slot.local)
		}
	}
	l.slots[t.Slot] = slot
	return true
}

// finishTransfers reports whether any has finished.
func (c *fabricCarrier) finishTransfers() (moved bool) {
	c.busy = slices.DeleteFunc(c.busy, func(l *link) bool {
		started, finished := l.Transfers()
		for unfinished := l.endpoint.Unfinished(); finished < started && unfinished>>(finished%MaxTransfers)&1 == 0; {
			l.vacate(&l.slots[finished%MaxTransfers])
			finished, moved, c.untold = finished+1, true, true
			l.finished.Store(finished) // publishes a get's data; pairs with the load in Transfers
		}
		if finished == started {
			l.closeRetired()
		}
		return finished == started
	})
	return moved
}

func (l *link) vacate(slot *transfer) {
	if slot.stage != nil {
		if !slot.isPut {
			mem.Copy(slot.local, slot.stage.bytes[:len(slot.local)])
		}
		l.carrier.freeStages = append(l.carrier.freeStages, slot.stage)
	}
	*slot = transfer{}
}

func (w *remoteWindow) Close() {
	w.link.carrier.mu.Lock()
	defer w.link.carrier.mu.Unlock()
	w.retire()
	if started, finished := w.link.Transfers(); started == finished {
		w.link.closeRetired()
	}
}

func (w *remoteWindow) retire() {
	if w.key != nil {
		w.link.retired, w.key = append(w.link.retired, w.key), nil
		delete(w.link.windows, w)
	}
}

func (l *link) closeRetired() {
	for _, key := range l.retired {
		key.Close()
	}
	l.retired = nil
}

// abandonTransfers comes before the endpoint closes. What unfinished ones use is never freed, as the provider may still touch it.
func (l *link) abandonTransfers() {
	for w := range l.windows {
		w.retire()
	}
	if started, finished := l.Transfers(); started == finished {
		l.closeRetired()
	}
	l.carrier.busy = slices.DeleteFunc(l.carrier.busy, func(other *link) bool { return other == l })
}
