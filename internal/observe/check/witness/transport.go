package witness

import (
	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/observe/check/record"
)

// A transport records each operation, and passes it to the one that it wraps.
type transport struct {
	inner core.Transport
	log   *log
}

func (*transport) Capabilities() core.Capabilities { return core.Capabilities{} }

func (t *transport) Lend(rank int) { t.inner.Lend(rank) }

func contextNumber(id core.ContextID) uint16 {
	switch id {
	case core.DefaultContext:
		return 0
	case core.AllContexts:
		return record.AllContexts
	}
	return uint16(1 + id%(record.Contexts-1))
}

func towards(kind record.Kind, t core.Target, c core.Completion) record.Record {
	r := record.Record{Kind: kind, Address: uint64(t.At), Target: uint16(t.Rank), Context: contextNumber(t.Context)}
	if c == core.NonBlocking {
		r.Flags = record.Later
	}
	return r
}

func (l *log) noteBlocks(r record.Record, size, step, count int) {
	r.Size = uint64(size)
	if size == 0 || count == 0 {
		return
	}
	if count > 1 {
		l.note(record.Record{Kind: record.Strides, Address: uint64(step), Size: uint64(count)})
	}
	l.note(r)
}

func whole(buffer []byte) core.Strides { return core.Strides{Block: len(buffer), Count: 1} }

func (l *log) notePut(r record.Record, id core.ContextID, src []byte, s core.Strides) {
	l.noteBuffer(r, id, record.Read, src, s)
	l.noteBlocks(r, s.Block, s.RemoteStep, s.Count)
}

func (l *log) put(call string, to core.Target, src []byte, c core.Completion, s core.Strides) {
	l.begin(call)
	defer l.end()
	l.notePut(towards(record.Put, to, c), to.Context, src, s)
}

func (l *log) get(call string, from core.Target, dst []byte, c core.Completion, s core.Strides) {
	l.begin(call)
	defer l.end()
	r := towards(record.Read, from, c)
	l.noteBlocks(r, s.Block, s.RemoteStep, s.Count)
	l.noteBuffer(r, from.Context, record.Write, dst, s)
}

func (t *transport) Put(call string, to core.Target, src []byte, c core.Completion) {
	t.log.put(call, to, borrow.Hide(src), c, whole(src))
	t.inner.Put(call, to, borrow.Hide(src), c)
}

func (t *transport) PutStrided(call string, to core.Target, src []byte, s core.Strides) {
	t.log.put(call, to, borrow.Hide(src), core.Blocking, s)
	t.inner.PutStrided(call, to, borrow.Hide(src), s)
}

func (t *transport) Get(call string, from core.Target, dst []byte, c core.Completion) {
	t.log.get(call, from, borrow.Hide(dst), c, whole(dst))
	t.inner.Get(call, from, borrow.Hide(dst), c)
}

func (t *transport) GetStrided(call string, from core.Target, dst []byte, s core.Strides) {
	t.log.get(call, from, borrow.Hide(dst), core.Blocking, s)
	t.inner.GetStrided(call, from, borrow.Hide(dst), s)
}

func (t *transport) PutSignal(call string, to core.Target, src []byte, c core.Completion, s core.Signal) {
	data, flag := towards(record.Put, to, c), towards(record.Update, s.Beside(to), core.Blocking)
	data.Signal = record.SignalOf(flag.Address)
	flag.Signal, flag.Size = data.Signal, uint64(s.Update.Width)
	t.log.begin(call)
	t.log.notePut(data, to.Context, borrow.Hide(src), whole(src))
	t.log.note(flag)
	t.log.end()
	t.inner.PutSignal(call, to, borrow.Hide(src), c, s)
}

// plainAccesses travel as atomics, but race as a load and a store do.
var plainAccesses = map[string]record.Kind{"LoadPlain": record.Read, "StorePlain": record.Write}

func (t *transport) Atomic(call string, at core.Target, a core.Atomic, result []byte, c core.Completion) {
	r := towards(record.Update, at, c)
	r.Size = uint64(a.Width)
	if a.Op == core.AtomicLoad {
		r.Kind = record.AtomicLoad
	}
	if kind, isPlain := plainAccesses[call]; isPlain {
		r.Kind = kind
	} else if result != nil {
		r.Flags |= record.Fetches
	}
	t.log.begin(call)
	t.log.note(r)
	if c == core.NonBlocking {
		t.log.noteBuffer(r, at.Context, record.Write, borrow.Hide(result), whole(result))
	}
	t.log.end()
	t.inner.Atomic(call, at, a, borrow.Hide(result), c)
	if r.Flags == record.Fetches {
		t.log.only(record.Record{Kind: record.Observe, Address: r.Address, Size: r.Size, Target: r.Target})
	}
}

func (t *transport) Fence(call string, id core.ContextID) {
	t.inner.Fence(call, id)
	t.log.only(record.Record{Kind: record.Fence, Context: contextNumber(id)})
}

func (t *transport) Quiet(call string, id core.ContextID) {
	t.inner.Quiet(call, id)
	if call != "StartBarrier" { // whose quiet runs in the background, and counts only from its Wait on
		t.log.completed(id)
	}
}

func (t *transport) QuietOn(call string, id core.ContextID, ranks []int) {
	t.inner.QuietOn(call, id, borrow.Hide(ranks))
	for _, rank := range ranks {
		t.log.only(record.Record{Kind: record.QuietOn, Context: contextNumber(id), Target: uint16(rank)})
	}
}
