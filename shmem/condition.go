package shmem

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
)

// A condition is what a wait on several elements asks of each.
type condition[T Integer] struct {
	call     string
	block    *core.Block
	turn     *atomic.Uint64
	elements []T
	skip     []bool
	cmp      Cmp
	value    T
	values   []T // one for each element, in place of value
}

func allOf[T Integer](call string, a *Array[T], skip []bool, cmp Cmp, v T) condition[T] {
	c := condition[T]{call: call, block: a.block, turn: &a.turn, elements: a.local(call), skip: skip, cmp: cmp, value: v}
	a.checkCmp(call, cmp)
	if skip != nil {
		checkLength(a.block.PE, call, "skip", len(skip), a.n)
	}
	return c
}

func eachOf[T Integer](call string, a *Array[T], skip []bool, cmp Cmp, values []T) condition[T] {
	c := allOf(call, a, skip, cmp, 0)
	checkLength(a.block.PE, call, "values", len(values), a.n)
	c.values = values
	return c
}

func (c *condition[T]) skips(i int) bool { return c.skip != nil && c.skip[i] }

func (c *condition[T]) skipsAll() bool {
	return len(c.elements) == 0 || c.skip != nil && !slices.Contains(c.skip[:len(c.elements)], false)
}

func (c *condition[T]) wanted(i int) T {
	if c.values != nil {
		return c.values[i]
	}
	return c.value
}

func (c *condition[T]) matches(i int) bool {
	return !c.skips(i) && holds(load(&c.elements[i]), c.cmp, c.wanted(i))
}

// describe tells of the first element that is still waited for, and counts the others.
func (c *condition[T]) describe() string {
	first, others := c.firstUnmet(0), 0
	if first == len(c.elements) {
		return ""
	}
	for i := c.firstUnmet(first + 1); i < len(c.elements); i = c.firstUnmet(i + 1) {
		others++
	}
	return describeWait(first, others, load(&c.elements[first]), c.cmp, c.wanted(first))
}

// firstUnmet returns the first index from i on that is still waited for, or the length.
func (c *condition[T]) firstUnmet(i int) int {
	for i < len(c.elements) && (c.skips(i) || c.matches(i)) {
		i++
	}
	return i
}

// findAny starts after the last index found, so that no match is passed over for ever.
func (c *condition[T]) findAny() int {
	n, i := len(c.elements), int(c.turn.Load())
	for range n {
		if i >= n {
			i = 0
		}
		if c.matches(i) {
			c.turn.Store(uint64(i + 1))
			return i
		}
		i++
	}
	return -1
}

func (c *condition[T]) findSome(indices []int) []int {
	for i := range c.elements {
		if c.matches(i) {
			indices = append(indices, i)
		}
	}
	return indices
}

func (c *condition[T]) await(ctx context.Context, ready func() bool) error {
	if c.skipsAll() {
		return nil
	}
	defer saw(c.block.PE, c.call, mem.Bytes(c.elements), true)
	return c.block.PE.Await(ctx, c.call, func() bool {
		c.block.CheckLive(c.call)
		return ready()
	}, c.describe)
}

func (c *condition[T]) polled(succeeded bool) bool {
	saw(c.block.PE, c.call, mem.Bytes(c.elements), succeeded)
	return c.block.PE.Waiter().Polled(c.call, succeeded, c.describe)
}

func (c condition[T]) waitAll(ctx context.Context) error {
	i := 0
	return c.await(ctx, func() bool {
		i = c.firstUnmet(i)
		return i == len(c.elements)
	})
}

func (c condition[T]) waitAny(ctx context.Context) (int, error) {
	i := -1
	err := c.await(ctx, func() bool {
		i = c.findAny()
		return i >= 0
	})
	return i, err
}

func (c condition[T]) waitSome(ctx context.Context, indices []int) ([]int, error) {
	before := len(indices)
	err := c.await(ctx, func() bool {
		indices = c.findSome(indices)
		return len(indices) > before
	})
	return indices, err
}

func (c condition[T]) testAll() bool {
	defer c.block.PE.Observe(event.Wait, c.call).End()
	return c.polled(c.firstUnmet(0) == len(c.elements))
}

func (c condition[T]) testAny() int {
	defer c.block.PE.Observe(event.Wait, c.call).End()
	i := c.findAny()
	c.polled(i >= 0)
	return i
}

func (c condition[T]) testSome(indices []int) []int {
	defer c.block.PE.Observe(event.Wait, c.call).End()
	found := c.findSome(indices)
	c.polled(len(found) > len(indices))
	return found
}
