package core

import (
	"slices"
	"sync/atomic"
)

// causes numbers the few calls that have ended blocks, as a number takes less room in a Block than a name.
// The holder of the world's gate adds to it, and anyone may read.
type causes struct{ names atomic.Pointer[[]string] }

func (c *causes) number(name string) uint16 {
	var known []string
	if names := c.names.Load(); names != nil {
		known = *names
	}
	i := slices.Index(known, name)
	if i < 0 {
		i = len(known)
		c.names.Store(new(append(slices.Clip(known), name)))
	}
	return uint16(i)
}

func (c *causes) name(number uint16) string { return (*c.names.Load())[number] }
