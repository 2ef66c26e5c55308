// Package event is how a tool, such as the tracer, learns of the calls that a Go program makes.
//
// One-sided calls are seen by the transport in package observed. Any other call starts with one line:
//
//	defer pe.Observe(event.Sync, "Barrier").End()
package event

import "time"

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
)

func (c Category) String() string {
	return [...]string{"put", "get", "atomic", "wait", "lock", "sync", "collective", "memory", "team", "setup"}[c]
}

// None is the target, or the bytes, of a call that has none.
const None = -1

// A Call is a call of the program's that is about to start.
type Call struct {
	Category      Category
	Name          string
	Target, Bytes int
}

// An Observer is told of every call of one PE.
type Observer interface {
	// Begin returns nil for a call that it leaves out, such as one that is a step of another on the same goroutine.
	Begin(Call) Ender
	// Pause interrupts the goroutine's call, so that those it makes meanwhile count by themselves. It returns nil if there is none.
	Pause() Resumer
	// Flush follows Finalize, after which the process may exit.
	Flush()
}

// A Meter sums up what the collectives of one PE move, in any binding. It is safe for concurrent use.
type Meter interface {
	// Gave counts one call's bytes for a PE of the job.
	Gave(rank, bytes int)
	// Moved counts the time that a call took besides waiting for the members to arrive.
	Moved(time.Duration)
}

// An Ender is told once how its call ended: by returning, or with a panic.
type Ender interface{ End(returned bool) }

// A Resumer goes on with a call that was paused.
type Resumer interface{ Resume() }

type nobody struct{}

func (nobody) Resume() {}

// Pause is o.Pause for an o that may be nil. The caller defers Resume.
func Pause(o Observer) Resumer {
	if o != nil {
		if r := o.Pause(); r != nil {
			return r
		}
	}
	return nobody{}
}

// A Span is a call in progress. The zero Span is one that nobody observes.
type Span struct{ ender Ender }

// Begin tells o, which may be nil, of a call. The caller defers End.
func Begin(o Observer, c Call) Span {
	if o == nil {
		return Span{}
	}
	return Span{o.Begin(c)}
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
