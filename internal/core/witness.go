package core

import (
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/host/heap"
)

// A Witness is told what orders the accesses of a checked Go program. Its transport sees the accesses themselves.
type Witness interface {
	coll.Witness
	// Completed follows a quiet that is part of another call.
	Completed(ContextID)
	// UsesStrided is for a buffer that a collective packs before it starts, or unpacks afterwards.
	UsesStrided(call string, buffer []byte, s Strides, writes bool)
	// Saw follows a wait or a test of some of the PE's own memory.
	Saw(call string, memory []byte)
	// All that a PE did before it releases a name happens before what another does after it has acquired that.
	Release(name uint64)
	Acquire(name uint64)
	Allocated(call string, at heap.Ref, size int)
	Freed(call string, at heap.Ref, size int)
}

// SetWitness has w told of the program's calls. One-sided ones go through t, which wraps Transport. It comes just before Init.
func (pe *PE) SetWitness(w Witness, t Transport) {
	pe.witness, pe.self.Witness, pe.outermost, pe.nearDirect, pe.allDirect = w, w, t, false, false
}

// Witness returns nil unless the job is checked.
func (pe *PE) Witness() Witness { return pe.witness }

// Locate reports where b lies, if it is in this PE's own symmetric memory.
func (pe *PE) Locate(b []byte) (heap.Ref, bool) { return pe.self.Heap.Locate(b) }

// Saw tells the witness, if there is one.
func (pe *PE) Saw(call string, memory []byte) {
	if pe.witness != nil {
		pe.witness.Saw(call, memory)
	}
}

// complete is a quiet that is part of another call. If that is a collective, it comes before Enter, which tells the members what is complete.
func (pe *PE) complete(call string, id ContextID) {
	pe.transport.Quiet(call, id)
	if pe.witness != nil {
		pe.witness.Completed(id)
	}
}
