package core

import (
	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
)

// sharedMemory is the transport between the PEs of one host. It does everything at once.
type sharedMemory struct {
	pe       *PE
	indirect bool // see Config
}

func (m sharedMemory) Capabilities() Capabilities {
	return Capabilities{NearDirect: !m.indirect, AllDirect: !m.indirect, KeepsOrder: !m.indirect}
}

// NearBytes returns n bytes of a PE that is Near.
func (pe *PE) NearBytes(t Target, n int) []byte {
	return pe.self.Heap.Resolve(pe.LocalRank(t.Rank), t.At, n)
}

func (m sharedMemory) Put(_ string, to Target, src []byte, _ Completion) {
	mem.CopyToPeer(m.pe.NearBytes(to, len(src)), src)
}

func (m sharedMemory) PutSignal(call string, to Target, src []byte, c Completion, s Signal) {
	m.Put(call, to, src, c)
	atom.StoreFence()
	m.Atomic(call, s.Beside(to), s.Update, nil, Blocking)
}

func (m sharedMemory) PutStrided(call string, to Target, src []byte, s Strides) {
	for i := range s.Count {
		m.Put(call, s.Remote(to, i), s.Local(src, i), Blocking)
	}
}

func (m sharedMemory) Get(_ string, from Target, dst []byte, _ Completion) {
	mem.Copy(dst, m.pe.NearBytes(from, len(dst)))
}

func (m sharedMemory) GetStrided(call string, from Target, dst []byte, s Strides) {
	for i := range s.Count {
		m.Get(call, s.Remote(from, i), s.Local(dst, i), Blocking)
	}
}

func (m sharedMemory) Atomic(_ string, at Target, a Atomic, result []byte, _ Completion) {
	word := m.pe.NearBytes(at, int(a.Width))
	if race.Enabled && result == nil { // the caller learns nothing of earlier updates, so it does not follow them
		race.Release(&word[0])
		race.Unordered(func() { a.Apply(word) })
	} else {
		old := a.Apply(word)
		copy(result, mem.BytesOf(&old)) // both platforms put the low bytes first
	}
	if a.Op != AtomicLoad {
		m.pe.self.Job.PEInfo(at.Rank).Ring()
	}
}

func (sharedMemory) Fence(string, ContextID)          { atom.StoreFence() }
func (sharedMemory) Quiet(string, ContextID)          { atom.FullFence() }
func (sharedMemory) QuietOn(string, ContextID, []int) { atom.FullFence() }
func (sharedMemory) Lend(int)                         {}
