package upc_test

import (
	"slices"
	"testing"

	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testpes"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

// A hoarder lets bindings reach near PEs, but holds the other puts back until a quiet.
type hoarder struct {
	core.Transport
	held []func()
}

func (*hoarder) Capabilities() core.Capabilities { return core.Capabilities{NearDirect: true} }

func (h *hoarder) Put(call string, to core.Target, src []byte, _ core.Completion) {
	kept := slices.Clone(src)
	h.held = append(h.held, func() { h.Transport.Put(call, to, kept, core.Blocking) })
}

func (h *hoarder) Quiet(call string, id core.ContextID) {
	for _, put := range h.held {
		put()
	}
	h.held = nil
	h.Transport.Quiet(call, id)
}

func TestWritesAreSeenThroughATransportThatKeepsNoOrder(t *testing.T) {
	options := inprocess.Options{
		HostOf:  func(rank int) int { return rank },
		Install: func(pe *core.PE) { pe.Interpose(&hoarder{Transport: pe.Transport()}) },
	}
	testpes.Run(t, 2, options, func(pe *shmem.PE) {
		a, other := must.Get(upc.Alloc[int](pe, 2, 1)), 1-pe.Rank()
		for i, write := range []func(v int){
			func(v int) { a.Set(other, v) },
			func(v int) { a.Put(other, []int{v}) },
		} {
			write(i + 1)
			if got := a.At(other); got != i+1 {
				t.Errorf("PE %d: read %d after its own write of %d", pe.Rank(), got, i+1)
			}
		}
		a.Set(other, 3)
		pe.Barrier()
		if got := a.Local()[0]; got != 3 {
			t.Errorf("PE %d: has %d after the barrier, want 3", pe.Rank(), got)
		}
	})
}
