package witness

import (
	"slices"

	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/observe/check/record"
)

// At either bound, the older half of the buffers is no longer checked.
const mostOpen, mostOpenBytes = 1 << 13, 32 << 20

// openBuffers keeps the private buffers of non-blocking calls alive until their quiet. Or else their addresses could pass to others.
type openBuffers struct {
	list  []openBuffer
	bytes int
}

type openBuffer struct {
	context core.ContextID
	memory  []byte
}

func (l *log) keep(id core.ContextID, buffer []byte) {
	o := &l.open
	if len(o.list) >= mostOpen || o.bytes > mostOpenBytes {
		l.forgetOldest((len(o.list) + 1) / 2)
	}
	o.list, o.bytes = append(o.list, openBuffer{id, buffer}), o.bytes+len(buffer)
}

// forgetOldest takes one record for buffers that follow each other in memory.
func (l *log) forgetOldest(count int) {
	l.closePatches()
	o := &l.open
	for _, b := range o.list[:count] {
		address, size := uint64(mem.Address(b.memory)), uint64(len(b.memory))
		if last := &l.latest; last.Kind == record.Free && last.Address+last.Size == address {
			last.Size += size
		} else {
			l.note(record.Record{Kind: record.Free, Address: address, Size: size, Flags: record.Private | record.Silent})
		}
		o.bytes -= len(b.memory)
	}
	o.list = slices.Delete(o.list, 0, count)
	l.endSegment()
}

func (o *openBuffers) complete(id core.ContextID) {
	o.list = slices.DeleteFunc(o.list, func(b openBuffer) bool {
		isComplete := id == b.context || id == core.AllContexts
		if isComplete {
			o.bytes -= len(b.memory)
		}
		return isComplete
	})
}

// toBuffer turns the record of an operation into that of what it does to the caller's own memory. It reports whether that matters.
func (l *log) toBuffer(r *record.Record, id core.ContextID, kind record.Kind, buffer []byte) bool {
	r.Kind, r.Flags = kind, r.Flags&record.Later|record.Local
	ref, isSymmetric := l.pe.Heap().Locate(buffer)
	r.Address = uint64(ref)
	if isSymmetric {
		return true
	}
	if r.Flags&record.Later != 0 {
		l.keep(id, borrow.Keep(buffer))
	}
	r.Address, r.Flags = uint64(mem.Address(buffer)), r.Flags|record.Private
	return len(l.open.list) > 0
}

func (l *log) noteBuffer(r record.Record, id core.ContextID, kind record.Kind, buffer []byte, s core.Strides) {
	if l.toBuffer(&r, id, kind, buffer) {
		l.noteBlocks(r, s.Block, s.LocalStep, s.Count)
	}
}
