package distcore

import (
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/wait"
)

// An Engine is package dist's part of a PE. It lasts until the PE finalizes.
type Engine interface {
	core.Part
	coll.Errands
	// Carry is the porter, which moves frames in any blocked call but runs no handler. Whatever gives it more to do rings the PE's doorbell.
	Carry() (moved bool)
}

// An installed engine is one that the PE's waits call.
type installed struct {
	Engine
	pe           *core.PE
	removePorter func()
}

// Install comes at the same place among the world's collectives on every PE.
func (pe *PE) Install(e Engine) {
	i := core.PartOf(pe.core(), func() *installed { return &installed{Engine: e, pe: pe.core()} })
	i.pe.Self().Errands, i.removePorter = i, i.pe.Waiter().AddPorter(i)
}

// Engine returns what Install was given, or nil.
func (pe *PE) Engine() Engine {
	if i, found := pe.core().Self().Errands.(*installed); found {
		return i.Engine
	}
	return nil
}

func (i *installed) Close(call string) {
	i.pe.Self().Errands = nil
	i.removePorter()
	i.Engine.Close(call)
}

func (i *installed) Run() {
	defer i.pe.Observe(event.Aside, "").End()
	i.Engine.Run()
}

// Advance leaves out a transfer, which ends by itself, and may be a step of the porter's own.
func (i *installed) Advance(kind wait.Kind) bool { return kind != wait.Transfer && i.Carry() }

// Holding is true under chaos, which delays frames by the clock.
func (i *installed) Holding() bool { return i.pe.Chaos() != nil }
