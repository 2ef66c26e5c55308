package witness

import (
	"strings"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/observe/check/record"
)

// Begin implements event.Tool. A wait may never end, and what came before it should be judged all the same.
func (l *log) Begin(c event.Call) event.Ender {
	if (c.Category == event.Wait || c.Category == event.Lock) && !strings.HasPrefix(c.Name, "Test") {
		l.Lock()
		l.closePatches()
		l.end()
	}
	return nil
}

// Note implements event.Tool.
func (l *log) Note(s event.Step) {
	switch s.Kind {
	case event.Arrives:
		l.only(record.Record{Kind: record.Arrive, Address: s.Name})
	case event.ArrivesToTake:
		l.only(record.Record{Kind: record.Arrive, Address: s.Name, Flags: record.Silent})
	case event.ArrivesToQuiet:
		l.only(record.Record{Kind: record.Arrive, Address: s.Name, Flags: record.Later})
	case event.Leaves:
		l.leaves(s.Name)
	case event.Completed:
		l.quieted(core.ContextID(s.Name))
	case event.Releases:
		l.only(record.Record{Kind: record.Release, Address: s.Name})
	case event.Acquires:
		l.only(record.Record{Kind: record.Acquire, Address: s.Name})
	case event.Allocated:
		l.noteBlock(record.Alloc, s)
	case event.Freed:
		l.noteBlock(record.Free, s)
	}
}

func (l *log) leaves(group uint64) {
	l.Lock()
	defer l.end()
	l.endEra()
	l.note(record.Record{Kind: record.Leave, Address: group})
	if group == l.pe.World().Group().Name() {
		for _, r := range l.afterLeave {
			l.note(r)
		}
		l.afterLeave = l.afterLeave[:0]
	}
}

// Touch implements event.Tool.
func (l *log) Touch(a event.Access, memory []byte) {
	if a.Kind == event.Watches || a.Kind == event.Polls {
		l.saw(a, memory)
		return
	}
	kind, strides := record.Read, whole(memory)
	if a.Kind == event.Writes {
		kind = record.Write
	}
	if a.Count > 0 {
		strides = core.Strides{LocalStep: a.Stride, Block: a.Size, Count: a.Count}
	}
	own := core.Target{Rank: l.pe.Rank(), Context: core.ContextID(a.Until)}
	l.begin(a.Call)
	defer l.end()
	l.noteBuffer(towards(kind, own, a.Until != 0), own.Context, kind, memory, strides)
}

func (l *log) quieted(id core.ContextID) {
	l.Lock()
	defer l.end()
	l.open.complete(id)
	l.endEra()
	l.note(record.Record{Kind: record.Quiet, Context: contextNumber(id)})
}

// saw follows a wait or a test. One that fails observes too, but a loop of those fills only a patch.
func (l *log) saw(a event.Access, memory []byte) {
	at, isSymmetric := l.pe.Heap().Locate(memory)
	if !isSymmetric {
		return
	}
	r := record.Record{Kind: record.Observe, Address: uint64(at), Size: uint64(len(memory)), Target: uint16(l.pe.Rank()), Flags: record.Local}
	if a.Kind == event.Watches {
		l.begin(a.Call)
		l.noteHere(r)
		l.end()
		return
	}
	l.Lock()
	l.site, r.Kind = l.findSite(a.Call), record.Poll
	l.noteSmall(&r)
	l.Unlock()
}

func (l *log) noteBlock(kind record.Kind, s event.Step) {
	l.begin(s.Call)
	defer l.end()
	l.afterLeave = append(l.afterLeave, record.Record{Kind: kind, Address: s.Name, Size: uint64(s.Size), Flags: record.Local, Site: uint32(l.site.name)})
}
