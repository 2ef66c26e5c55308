// Package observed is a transport that tells a tool of each operation, and passes it to the transport that it wraps.
package observed

import (
	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
)

type transport struct {
	inner core.Transport
	tools event.Tools
}

// Install tells a tool of every call of a PE that has its other transports, and has not called Init.
func Install(pe *core.PE, tool event.Tool) {
	pe.SetTools(append(pe.Tools(), tool))
	pe.Wrap(&transport{pe.Transport(), event.Tools{tool}})
}

func (*transport) Capabilities() core.Capabilities { return core.Capabilities{} }

func (t *transport) Lend(rank int) { t.inner.Lend(rank) }

func (t *transport) begin(category event.Category, call string, target, bytes int) event.Span {
	return t.tools.Begin(event.Call{Category: category, Name: call, Target: target, Bytes: bytes})
}

func (t *transport) Put(call string, to core.Target, src []byte, c core.Completion) {
	defer t.begin(event.Put, call, to.Rank, len(src)).End()
	t.inner.Put(call, to, borrow.Hide(src), c)
}

func (t *transport) PutSignal(call string, to core.Target, src []byte, c core.Completion, s core.Signal) {
	defer t.begin(event.Put, call, to.Rank, len(src)).End()
	t.inner.PutSignal(call, to, borrow.Hide(src), c, s)
}

func (t *transport) PutStrided(call string, to core.Target, src []byte, s core.Strides) {
	defer t.begin(event.Put, call, to.Rank, s.Block*s.Count).End()
	t.inner.PutStrided(call, to, borrow.Hide(src), s)
}

func (t *transport) Get(call string, from core.Target, dst []byte, c core.Completion) {
	defer t.begin(event.Get, call, from.Rank, len(dst)).End()
	t.inner.Get(call, from, borrow.Hide(dst), c)
}

func (t *transport) GetStrided(call string, from core.Target, dst []byte, s core.Strides) {
	defer t.begin(event.Get, call, from.Rank, s.Block*s.Count).End()
	t.inner.GetStrided(call, from, borrow.Hide(dst), s)
}

func (t *transport) Atomic(call string, at core.Target, a core.Atomic, result []byte, c core.Completion) {
	defer t.begin(event.Atomic, call, at.Rank, int(a.Width)).End()
	t.inner.Atomic(call, at, a, borrow.Hide(result), c)
}

func (t *transport) Fence(call string, id core.ContextID) {
	defer t.begin(event.Sync, call, event.None, event.None).End()
	t.inner.Fence(call, id)
}

func (t *transport) Quiet(call string, id core.ContextID) {
	defer t.begin(event.Sync, call, event.None, event.None).End()
	t.inner.Quiet(call, id)
}

func (t *transport) QuietOn(call string, id core.ContextID, ranks []int) {
	defer t.begin(event.Sync, call, event.None, event.None).End()
	t.inner.QuietOn(call, id, borrow.Hide(ranks))
}
