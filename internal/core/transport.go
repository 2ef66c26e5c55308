package core

import (
	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/host/heap"
)

// A Target is a place in one PE's symmetric memory, reached on a context. Its
// range has been checked.
type Target struct {
	At      heap.Ref
	Rank    int
	Context ContextID
}

// Plus returns the place so many bytes further on.
func (t Target) Plus(bytes int) Target {
	t.At += heap.Ref(bytes)
	return t
}

// A Completion says when an operation is done with the caller's buffer.
type Completion bool

const (
	// Blocking is on return. The buffer may lie on the caller's stack, so only
	// the calling goroutine may touch it.
	Blocking Completion = false
	// NonBlocking is at the next Quiet.
	NonBlocking Completion = true
)

// A Transport carries operations to their targets. It may hold back puts and
// atomics without a result as far as Fence and Quiet allow. It is safe for
// concurrent use.
type Transport interface {
	Put(to Target, src []byte, c Completion)
	Get(from Target, dst []byte, c Completion)
	// Atomic applies a, and stores the old value in result unless that is nil.
	Atomic(at Target, a Atomic, result []byte, c Completion)
	Fence(id ContextID)
	Quiet(id ContextID)
}

// Transport returns what carries the operations that a binding does not do by itself.
func (pe *PE) Transport() Transport { return pe.transport }

// sharedMemory is the transport between the PEs of one host. It does everything at once.
type sharedMemory struct{ pe *PE }

// NearBytes returns n bytes of a PE that is Near.
func (pe *PE) NearBytes(t Target, n int) []byte {
	return pe.self.Heap.Resolve(pe.LocalRank(t.Rank), t.At, n)
}

func (m sharedMemory) bytes(t Target, n int) []byte { return m.pe.NearBytes(t, n) }

func (m sharedMemory) Put(to Target, src []byte, _ Completion) { mem.Copy(m.bytes(to, len(src)), src) }
func (m sharedMemory) Get(from Target, dst []byte, _ Completion) {
	mem.Copy(dst, m.bytes(from, len(dst)))
}
func (sharedMemory) Fence(ContextID) { atom.StoreFence() }
func (sharedMemory) Quiet(ContextID) { atom.FullFence() }

func (m sharedMemory) Atomic(at Target, a Atomic, result []byte, _ Completion) {
	word := m.bytes(at, int(a.Width))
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
