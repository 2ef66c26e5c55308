package model

import "cmp"

// A dimension is a place in every clock. Zero is one that stays at zero.
type dimension uint32

const timesPerNode, branches = 16, 4

// A clock says, for each dimension, up to which time of some thread something is known to hold.
//
// There may be a dimension for each pair of PEs, and each write keeps its thread's clock. So clocks are trees that
// share the nodes in which they agree. Only the root, which is node zero, ever changes. A missing node is all zeros.
type clock struct {
	times [timesPerNode]uint64
	below [branches]*clock
}

func (c *clock) at(d dimension) uint64 {
	for node := d / timesPerNode; node > 0 && c != nil; node = (node - 1) / branches {
		c = c.below[(node-1)%branches]
	}
	if c == nil {
		return 0
	}
	return c.times[d%timesPerNode]
}

// raise brings a dimension up to at least the given time, and reports whether that changed it.
func (c *clock) raise(d dimension, time uint64) bool {
	if c.at(d) >= time {
		return false
	}
	for node := d / timesPerNode; node > 0; node = (node - 1) / branches {
		branch := &c.below[(node-1)%branches]
		c = new(clock)
		if *branch != nil {
			*c = **branch
		}
		*branch = c
	}
	c.times[d%timesPerNode] = time
	return true
}

// join is raise for every dimension of another clock.
func (c *clock) join(other *clock) (changed bool) {
	for i, time := range &other.times {
		if time > c.times[i] {
			c.times[i], changed = time, true
		}
	}
	for i, theirs := range &other.below {
		if ours := c.below[i]; ours != theirs {
			c.below[i] = joined(ours, theirs)
			changed = changed || c.below[i] != ours
		}
	}
	return changed
}

func joined(a, b *clock) *clock {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	switch both := *a; {
	case !both.join(b):
		return a
	case both == *b:
		return b
	default:
		return new(both)
	}
}
