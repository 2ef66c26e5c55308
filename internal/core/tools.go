package core

import "github.com/farside/farside/internal/core/event"

// Tools returns what watches the PE.
func (pe *PE) Tools() event.Tools { return pe.self.Tools }

// SetTools replaces that. No call may be in progress.
func (pe *PE) SetTools(tools event.Tools) { pe.self.Tools = tools }

// Observe starts a call that has no target and no size. See package event.
func (pe *PE) Observe(category event.Category, call string) event.Span {
	return pe.ObserveTransfer(category, call, event.None, event.None)
}

// ObserveTransfer starts a call that takes several operations of the transport, so that they count as one.
func (pe *PE) ObserveTransfer(category event.Category, call string, target, bytes int) event.Span {
	return pe.self.Tools.Begin(event.Call{Category: category, Name: call, Target: target, Bytes: bytes})
}
