package wait

import "sync/atomic"

// A Porter moves package dist's frames while a call is blocked, and runs none of the program's code.
type Porter interface {
	// Carry reports whether it moved anything. Whatever gives it more to do rings the PE's doorbell.
	Carry() (moved bool)
}

// SetPorter has the PE's waits and failing tests call p, or no longer if that is nil.
func (pe *Waiter) SetPorter(p Porter) {
	if p == nil {
		pe.porter.Store(nil)
	} else {
		pe.porter.Store(&p)
	}
}

// HasPorter reports whether the PE's waits should sleep on its doorbell.
func (pe *Waiter) HasPorter() bool { return pe.porter.Load() != nil }

func (pe *Waiter) carry() (moved bool) {
	p := pe.porter.Load()
	return p != nil && (*p).Carry()
}

// carry leaves out a transfer, which ends by itself, and may be a step of the porter's own.
func (w *Wait) carry() (moved bool) { return w.kind != Transfer && w.pe.carry() }

// missesFrames reports whether frames may become due without waking a sleeper on word. Chaos delays them by the clock.
func (pe *Waiter) missesFrames(word *atomic.Uint32) bool {
	return pe.HasPorter() && (word != &pe.job.PEInfo(pe.rank).Doorbell || pe.holder != nil)
}
