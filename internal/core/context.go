package core

import (
	"math"
	"sync/atomic"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/core/event"
)

// A ContextID names a stream of operations that is ordered and completed by itself.
type ContextID uint32

const (
	// DefaultContext carries the operations that name no context.
	DefaultContext ContextID = 0
	// AllContexts has Quiet complete the operations of every context.
	AllContexts ContextID = math.MaxUint32
)

// A Context is a stream of operations on the members of a team.
type Context struct {
	team      *Team
	id        ContextID
	destroyed atomic.Bool
}

// NewContext returns a new context on the team. It is not collective.
func (t *Team) NewContext(call string) *Context {
	defer t.pe.Observe(event.Team, call).End()
	t.CheckLive(call)
	// Two contexts that come to share an ID only complete each other's operations early.
	return &Context{team: t, id: ContextID(t.pe.lastContext.Add(1)%(math.MaxUint32-1) + 1)}
}

// Team returns the team whose numbers the context uses for PEs.
func (c *Context) Team() *Team { return c.team }

// ID returns the context's name. It panics if the context is gone.
func (c *Context) ID(call string) ContextID {
	if c.destroyed.Load() {
		panic(c.team.pe.Faultf(call, "the context was destroyed"))
	}
	c.team.CheckLive(call)
	return c.id
}

// IDIfLive is ID for fast paths, which must check the team themselves.
func (c *Context) IDIfLive() (id ContextID, live bool) {
	if c == nil || c.team == nil {
		return 0, false
	}
	return c.id, !c.destroyed.Load()
}

// Destroy completes the context's operations and ends it.
func (c *Context) Destroy(call string) {
	defer c.team.pe.Observe(event.Team, call).End()
	c.team.pe.Quiet(call, c.ID(call))
	c.destroyed.Store(true)
}

// Fence orders a context's earlier operations on each PE before its later ones.
func (pe *PE) Fence(call string, id ContextID) {
	if pe.Can.KeepsOrder {
		atom.StoreFence()
	} else {
		pe.fenceSlowly(call, id)
	}
}

// Quiet completes a context's operations.
func (pe *PE) Quiet(call string, id ContextID) {
	if pe.Can.AllDirect {
		atom.FullFence()
	} else {
		pe.quietSlowly(call, id)
	}
}

func (pe *PE) fenceSlowly(call string, id ContextID) {
	if pe.counter != nil && pe.beneath.KeepsOrder {
		pe.countOrdering(call, atom.StoreFence)
	} else {
		pe.outermost.Fence(call, id)
	}
}

func (pe *PE) quietSlowly(call string, id ContextID) {
	if pe.counter != nil && pe.beneath.AllDirect {
		pe.countOrdering(call, atom.FullFence)
	} else {
		pe.outermost.Quiet(call, id)
	}
}

// complete is a quiet that is part of another call. If that is a collective, it comes before Enter, which tells the members what is complete.
func (pe *PE) complete(call string, id ContextID) {
	pe.transport.Quiet(call, id)
	if pe.self.Tools != nil {
		pe.self.Tools.Note(event.Step{Kind: event.Completed, Name: uint64(id)})
	}
}
