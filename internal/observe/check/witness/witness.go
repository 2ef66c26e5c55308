package witness

import (
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/observe/check/record"
)

// These implement core.Witness.

func (l *log) Arrive(group uint64, passesOn bool) {
	r := record.Record{Kind: record.Arrive, Address: group}
	if !passesOn {
		r.Flags = record.Silent
	}
	l.only(r)
}

func (l *log) Leave(group uint64) {
	l.Lock()
	defer l.end()
	l.note(record.Record{Kind: record.Leave, Address: group})
	if group == l.pe.World().Group().Name() {
		l.segment, l.afterLeave = append(l.segment, l.afterLeave...), l.afterLeave[:0]
	}
}

func (l *log) Release(name uint64) { l.only(record.Record{Kind: record.Release, Address: name}) }
func (l *log) Acquire(name uint64) { l.only(record.Record{Kind: record.Acquire, Address: name}) }

func (l *log) Uses(call string, dst, src []byte) {
	l.begin(call)
	defer l.end()
	own := record.Record{Target: uint16(l.pe.Rank())}
	l.noteBuffer(own, core.DefaultContext, record.Read, src, whole(src))
	l.noteBuffer(own, core.DefaultContext, record.Write, dst, whole(dst))
}

func (l *log) UsesStrided(call string, buffer []byte, s core.Strides, writes bool) {
	l.begin(call)
	defer l.end()
	kind := record.Read
	if writes {
		kind = record.Write
	}
	l.noteBuffer(record.Record{Target: uint16(l.pe.Rank())}, core.DefaultContext, kind, buffer, s)
}

func (l *log) Completed(id core.ContextID) {
	l.Lock()
	defer l.end()
	l.open.complete(id)
	l.note(record.Record{Kind: record.Quiet, Context: contextNumber(id)})
}

func (l *log) Saw(call string, memory []byte) {
	if at, isSymmetric := l.pe.Locate(memory); isSymmetric {
		l.begin(call)
		defer l.end()
		l.note(record.Record{Kind: record.Observe, Address: uint64(at), Size: uint64(len(memory)), Flags: record.Local})
	}
}

func (l *log) Allocated(call string, at heap.Ref, size int) {
	l.noteBlock(record.Alloc, call, at, size)
}
func (l *log) Freed(call string, at heap.Ref, size int) { l.noteBlock(record.Free, call, at, size) }

func (l *log) noteBlock(kind record.Kind, call string, at heap.Ref, size int) {
	l.begin(call)
	defer l.end()
	l.afterLeave = append(l.afterLeave, record.Record{Kind: kind, Address: uint64(at), Size: uint64(size), Flags: record.Local, Site: l.site})
}
