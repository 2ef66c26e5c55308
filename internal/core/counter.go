package core

import (
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/core/event"
)

// CountWith lets bindings do by themselves what they could before the last Wrap, if they tell c of it. It comes before Init.
func (pe *PE) CountWith(c event.Counter) {
	if pe.beneath.NearDirect && !race.Enabled { // only the transport explains atomics to the race detector
		pe.counter = c
	}
}

// countOrdering does a fence or a quiet for which the processor's will do.
func (pe *PE) countOrdering(call string, fence func()) {
	e := pe.counter.Count(event.Sync, call, event.None, event.None)
	fence()
	event.Counted(e)
}

// CanIfCounted is Can, for a caller whose every access goes through a binding, which counts it if need be.
func (pe *PE) CanIfCounted() Capabilities {
	if pe.counter != nil {
		return pe.beneath
	}
	return pe.Can
}
