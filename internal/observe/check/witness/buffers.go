package witness

import (
	"slices"

	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/observe/check/record"
)

// Beyond these bounds, the oldest buffers are no longer checked.
const mostOpen, mostOpenBytes = 1 << 12, 16 << 20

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
	for len(o.list) >= mostOpen || len(o.list) > 0 && o.bytes > mostOpenBytes {
		oldest := o.list[0].memory
		l.note(record.Record{Kind: record.Free, Address: uint64(mem.Address(oldest)), Size: uint64(len(oldest)), Flags: record.Private | record.Silent})
		o.list[0], o.list, o.bytes = openBuffer{}, o.list[1:], o.bytes-len(oldest)
	}
	o.list, o.bytes = append(o.list, openBuffer{id, buffer}), o.bytes+len(buffer)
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

// noteBuffer takes the record of an operation, and notes what that does to the caller's own memory.
func (l *log) noteBuffer(r record.Record, id core.ContextID, kind record.Kind, buffer []byte, s core.Strides) {
	r.Kind, r.Flags = kind, r.Flags&record.Later|record.Local
	ref, isSymmetric := l.pe.Heap().Locate(buffer)
	r.Address = uint64(ref)
	if !isSymmetric {
		if r.Flags&record.Later != 0 {
			l.keep(id, borrow.Keep(buffer))
		} else if len(l.open.list) == 0 {
			return
		}
		r.Address, r.Flags = uint64(mem.Address(buffer)), r.Flags|record.Private
	}
	l.noteBlocks(r, s.Block, s.LocalStep, s.Count)
}
