// Package event is how a tool, such as the tracer or the race checker, learns of what a program does.
//
// One-sided calls are seen by a transport of the tool's. Any other call of a Go program starts with one line:
//
//	defer pe.Observe(event.Sync, "Barrier").End()
package event

import "github.com/farside/farside/internal/base/goruntime/borrow"

// A Category is a kind of call.
type Category uint8

// The categories.
const (
	Put Category = iota
	Get
	Atomic
	Wait
	Lock
	Sync
	Collective
	Memory
	Team
	Setup
	// Aside is no call. It interrupts the goroutine's current one, so that those it makes meanwhile count by themselves.
	Aside
)

func (c Category) String() string {
	return [...]string{"put", "get", "atomic", "wait", "lock", "sync", "collective", "memory", "team", "setup", "aside"}[c]
}

// None is the target, or the bytes, of a call that has none.
const None = -1

// A Call is a call of the program's that is about to start.
type Call struct {
	Category      Category
	Name          string
	Target, Bytes int
}

// A Tool watches one PE. It is safe for concurrent use.
type Tool interface {
	// Begin returns nil for a call that it leaves out, such as one that is a step of another on the same goroutine.
	Begin(Call) Ender
	// Note ignores the kinds of step that it has no use for.
	Note(Step)
	// Touch does not keep the memory, which may lie on the caller's stack.
	Touch(a Access, memory []byte)
}

// An Ender is told once how its call ended: by returning, or with a panic.
type Ender interface{ End(returned bool) }

// Tools are those of one PE, and nil if it has none.
type Tools []Tool

// Note tells each tool of a step. Where speed matters, the caller first tests for nil.
func (ts Tools) Note(s Step) {
	for _, t := range ts {
		t.Note(s)
	}
}

// Touch tells each tool of an access, unless that is to nothing.
func (ts Tools) Touch(a Access, memory []byte) {
	for i := 0; i < len(ts) && len(memory) > 0; i++ {
		ts[i].Touch(a, borrow.Hide(memory))
	}
}

// A Span is a call in progress. The zero Span is one that nobody observes.
type Span struct{ ender Ender }

// Begin tells each tool of a call. The caller defers End.
func (ts Tools) Begin(c Call) Span {
	if ts == nil {
		return Span{}
	}
	return Span{ts.begin(c)}
}

func (ts Tools) begin(c Call) (all Ender) {
	for _, t := range ts {
		e := t.Begin(c)
		if all == nil {
			all = e
		} else if e != nil {
			all = nested{all, e}
		}
	}
	return all
}

type nested struct{ outer, inner Ender }

func (n nested) End(returned bool) {
	n.inner.End(returned)
	n.outer.End(returned)
}

// End ends the call.
func (s Span) End() {
	if s.ender == nil {
		return
	}
	cause := recover()
	s.ender.End(cause == nil)
	if cause != nil {
		panic(cause)
	}
}
