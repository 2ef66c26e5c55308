package shmem

import (
	"context"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/wait"
)

// A Cmp is a comparison of an element, on the left, with a value.
type Cmp int

// The comparisons.
const (
	EQ Cmp = iota // ==
	NE            // !=
	GT            // >
	GE            // >=
	LT            // <
	LE            // <=
)

func holds[T Integer](element T, cmp Cmp, v T) bool {
	switch cmp {
	case EQ:
		return element == v
	case NE:
		return element != v
	case GT:
		return element > v
	case GE:
		return element >= v
	case LT:
		return element < v
	}
	return element <= v
}

func describeWait[T Integer](i, others int, seen T, cmp Cmp, v T) string {
	return hang.Unmet{Index: i, Others: others, Cmp: int(cmp), Wanted: v, Seen: seen}.String()
}

func (s span) checkCmp(call string, cmp Cmp) {
	if cmp < EQ || cmp > LE {
		panic(s.block.PE.Faultf(call, "%d is not a comparison", cmp))
	}
}

// watched returns the caller's element i, after checking the arguments of a wait.
func (a *Array[T]) watched(call string, i int, cmp Cmp) *T {
	a.checkIndex(call, i)
	a.checkCmp(call, cmp)
	return a.own(i)
}

// isQuick reports whether the arguments of a wait are right, and nothing need see the call.
func (s *span) isQuick(i int, cmp Cmp) bool { return s.reaches(i) && uint(cmp) <= uint(LE) }

// WaitUntil blocks until element i of the caller's own copy of a compares with
// v as asked, and returns the value that did. What the writer ordered before
// its update is then visible.
//
// An atomic or a signal wakes the caller at once. A put or a plain store is
// noticed within an eighth of the time waited so far, and 20 ms at most.
//
// OpenSHMEM: shmem_wait_until, shmem_signal_wait_until.
func WaitUntil[T Integer](a *Array[T], i int, cmp Cmp, v T) T {
	return atom.Inline(func() T {
		if a.isQuick(i, cmp) {
			if seen := atom.Load(a.own(i)); holds(seen, cmp, v) {
				return seen
			}
		}
		seen, _ := waitUntil(context.Background(), "WaitUntil", a, i, cmp, v)
		return seen
	})
}

// WaitUntilContext is [WaitUntil] that gives up with ctx's error when ctx is done.
func WaitUntilContext[T Integer](ctx context.Context, a *Array[T], i int, cmp Cmp, v T) (T, error) {
	return waitUntil(ctx, "WaitUntilContext", a, i, cmp, v)
}

// WithLabel returns a context for a library that waits on its user's behalf. Hang reports and traces show a wait
// that takes it as the given call, as in "waiting in queue.Pop (main.go:9) for an item from PE 2".
func WithLabel(ctx context.Context, call, awaited string) context.Context {
	return core.WithLabel(ctx, call, awaited)
}

func waitUntil[T Integer](ctx context.Context, call string, a *Array[T], i int, cmp Cmp, v T) (seen T, err error) {
	element, block := a.watched(call, i, cmp), a.block
	err = block.PE.Await(ctx, call, func() bool {
		block.CheckLive(call)
		seen = load(element)
		return holds(seen, cmp, v)
	}, func() string { return describeWait(i, 0, seen, cmp, v) })
	saw(block.PE, call, mem.BytesOf(element), true)
	return seen, err
}

// Test reports whether [WaitUntil] would return at once.
//
// OpenSHMEM: shmem_test.
func Test[T Integer](a *Array[T], i int, cmp Cmp, v T) bool {
	return atom.Inline(func() bool {
		if !a.isQuick(i, cmp) {
			return testSlowly(a, i, cmp, v)
		}
		seen, waiter := atom.Load(a.own(i)), a.block.PE.Waiter()
		if holds(seen, cmp, v) {
			waiter.PollSucceeded()
			return true
		}
		if !waiter.PollFailed() {
			keepFailing(waiter, i, seen, cmp, v)
		}
		return false
	})
}

func keepFailing[T Integer](waiter *wait.Waiter, i int, seen T, cmp Cmp, v T) {
	waiter.KeepsFailing("Test", waiter.FailedPolls(), func() string { return describeWait(i, 0, seen, cmp, v) })
}

func testSlowly[T Integer](a *Array[T], i int, cmp Cmp, v T) bool {
	element := a.watched("Test", i, cmp)
	if a.block.Counted {
		event.Counted(a.block.Counter.Count(event.Wait, "Test", event.None, event.None))
	} else if !a.block.Direct {
		defer a.block.PE.Observe(event.Wait, "Test").End()
	}
	seen := load(element)
	saw(a.block.PE, "Test", mem.BytesOf(element), holds(seen, cmp, v))
	return a.block.PE.Waiter().Polled("Test", holds(seen, cmp, v), func() string { return describeWait(i, 0, seen, cmp, v) })
}

// saw tells the tools of the memory that a wait or a test has looked at.
func saw(pe *core.PE, call string, memory []byte, succeeded bool) {
	if tools := pe.Tools(); tools != nil {
		kind := event.Polls
		if succeeded {
			kind = event.Watches
		}
		tools.Touch(event.Access{Kind: kind, Call: call}, memory)
	}
}
