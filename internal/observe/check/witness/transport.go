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
	l.noteHere(r)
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

func isSmall(buffer []byte) bool { return len(buffer) > 0 && len(buffer) <= record.SmallCallBytes }

// transfer notes a small put or get.
func (l *log) transfer(call string, kind record.Kind, at core.Target, buffer []byte, c core.Completion) {
	remote := towards(kind, at, c)
	remote.Size = uint64(len(buffer))
	local := remote
	l.Lock()
	l.site = l.findSite(call)
	if kind == record.Put && l.toBuffer(&local, at.Context, record.Read, buffer) {
		l.noteSmall(&local)
	}
	l.noteSmall(&remote)
	if kind == record.Read && l.toBuffer(&local, at.Context, record.Write, buffer) {
		l.noteSmall(&local)
	}
	l.Unlock()
}

func (t *transport) Put(call string, to core.Target, src []byte, c core.Completion) {
	if isSmall(src) {
		t.log.transfer(call, record.Put, to, borrow.Hide(src), c)
	} else {
		t.log.put(call, to, borrow.Hide(src), c, whole(src))
	}
	t.inner.Put(call, to, borrow.Hide(src), c)
}

func (t *transport) PutStrided(call string, to core.Target, src []byte, s core.Strides) {
	t.log.put(call, to, borrow.Hide(src), core.Blocking, s)
	t.inner.PutStrided(call, to, borrow.Hide(src), s)
}

func (t *transport) Get(call string, from core.Target, dst []byte, c core.Completion) {
	if isSmall(dst) {
		t.log.transfer(call, record.Read, from, borrow.Hide(dst), c)
	} else {
		t.log.get(call, from, borrow.Hide(dst), c, whole(dst))
	}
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
	t.log.noteHere(flag)
	t.log.end()
	t.inner.PutSignal(call, to, borrow.Hide(src), c, s)
}

func atomicTowards(call string, at core.Target, a core.Atomic, fetches bool, c core.Completion) record.Record {
	r := towards(record.Update, at, c)
	r.Size = uint64(a.Width)
	if a.Op == core.AtomicLoad {
		r.Kind = record.AtomicLoad
	}
	switch {
	case call == "LoadPlain": // these two travel as atomics, but race as a load and a store do
		r.Kind = record.Read
	case call == "StorePlain":
		r.Kind = record.Write
	case fetches:
		r.Flags |= record.Fetches
	}
	return r
}

func (t *transport) Atomic(call string, at core.Target, a core.Atomic, result []byte, c core.Completion) {
	l, r := t.log, atomicTowards(call, at, a, result != nil, c)
	if c == core.NonBlocking {
		l.begin(call)
		l.noteHere(r)
		l.noteBuffer(r, at.Context, record.Write, borrow.Hide(result), whole(result))
		l.end()
		t.inner.Atomic(call, at, a, borrow.Hide(result), c)
		return
	}
	l.Lock()
	l.site = l.findSite(call)
	isGathered := l.noteSmall(&r)
	segments := l.segments.Load()
	l.Unlock()
	t.inner.Atomic(call, at, a, borrow.Hide(result), c)
	// One that is gathered observes as its segment ends. Another goroutine may have brought that about too soon.
	if r.Flags == record.Fetches && (!isGathered || l.segments.Load() != segments) {
		l.Lock()
		l.closePatches()
		l.note(record.Record{Kind: record.Observe, Address: r.Address, Size: r.Size, Target: r.Target, Site: r.Site})
		l.end()
	}
}

func (t *transport) Fence(call string, id core.ContextID) {
	t.inner.Fence(call, id)
	t.log.Lock()
	t.log.noteOrder(call, record.Fence, contextNumber(id))
	t.log.Unlock()
}

func (t *transport) Quiet(call string, id core.ContextID) {
	t.inner.Quiet(call, id)
	if call != "StartBarrier" { // whose quiet runs in the background, and counts only from its Wait on
		t.log.Lock()
		t.log.open.complete(id)
		t.log.noteOrder(call, record.Quiet, contextNumber(id))
		t.log.Unlock()
	}
}

func (t *transport) QuietOn(call string, id core.ContextID, ranks []int) {
	t.inner.QuietOn(call, id, borrow.Hide(ranks))
	for _, rank := range ranks {
		t.log.only(record.Record{Kind: record.QuietOn, Context: contextNumber(id), Target: uint16(rank)})
	}
}
