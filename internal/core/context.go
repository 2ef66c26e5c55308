package core

import (
	"math"
	"sync/atomic"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/observe/trace"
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

// Destroy completes the context's operations and ends it.
func (c *Context) Destroy(call string) {
	c.team.pe.Quiet(c.ID(call))
	c.destroyed.Store(true)
}

// Fence orders a context's earlier operations on each PE before its later ones.
func (pe *PE) Fence(id ContextID) {
	if pe.immediate {
		atom.StoreFence()
	} else {
		pe.fenceTransport(id)
	}
}

// Quiet completes a context's operations.
func (pe *PE) Quiet(id ContextID) {
	if pe.immediate {
		atom.FullFence()
	} else {
		pe.quietTransport(id)
	}
}

func (pe *PE) fenceTransport(id ContextID) {
	if pe.tracer != nil {
		defer pe.tracer.Begin(trace.Sync, "Fence", trace.None, trace.None).End()
	}
	pe.transport.Fence(id)
}

func (pe *PE) quietTransport(id ContextID) {
	if pe.tracer != nil {
		defer pe.tracer.Begin(trace.Sync, "Quiet", trace.None, trace.None).End()
	}
	pe.transport.Quiet(id)
}

// QuietOn completes a context's operations on at least the PEs that rank gives for 0 up to n.
func (pe *PE) QuietOn(id ContextID, n int, rank func(i int) int) {
	for i := range n {
		if target := rank(i); pe.chaos != nil {
			pe.chaos.QuietOn(id, target)
		}
	}
	if pe.chaos == nil {
		pe.Quiet(id)
	}
}
