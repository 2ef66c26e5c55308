package core

import (
	"fmt"
	"os"

	"github.com/farside/farside/internal/core/coll"
)

// CleanUp runs a collective on the team that Go programs defer. Panicked is the result of
// the binding's recover, which that has deferred to cleanup.KeepPanicking. See package cleanup.
func (t *Team) CleanUp(call string, panicked any, cleanUp func()) {
	self, id := &t.pe.self, t.group.ID()
	if panicked == nil {
		self.Waiter.CleanUps.Run(id, cleanUp)
		return
	}
	if id == coll.WorldID && self.Errands != nil {
		self.Errands.Postponed(call)
	}
	self.Waiter.CleanUps.Postpone(id, cleanUp)
}

// FreeInGo is Free as a CleanUp.
func (b *Block) FreeInGo(call string, panicked any) {
	if panicked != nil {
		b.PE.world.CleanUp(call, panicked, func() { b.Free(call) })
		return
	}
	b.PE.self.Waiter.CleanUps.Run(coll.WorldID, func() { b.Free(call) }) // this literal stays on the stack
}

// FinalizeInGo is Finalize as a CleanUp.
func (pe *PE) FinalizeInGo(call string, panicked any) {
	pe.world.CleanUp(call, panicked, func() { pe.Finalize(call) })
	// Outside Guard the program may now exit with status 0, and only Farside's launcher would tell of the doom.
	if doom := pe.self.Job.Doom(); doom != "" && pe.self.Waiter.CleanUps.Main.Load() == 0 && !pe.self.Job.Supervised() {
		fmt.Fprintln(os.Stderr, doom)
	}
}
