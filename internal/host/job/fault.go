package job

import (
	"fmt"
	"sync/atomic"

	"github.com/farside/farside/internal/base/goruntime/callers"
)

// A Fault is something that went wrong in one call of one PE.
type Fault struct {
	Rank  int    // the calling PE, or -1 where that cannot be known
	Call  string // the call, under the name that its binding gives it
	Cause error

	origin *callers.Stack // a pointer, so that faults stay comparable
}

// Faultf returns a Fault whose cause is formatted as by fmt.Errorf.
func Faultf(rank int, call, format string, args ...any) *Fault {
	return &Fault{rank, call, fmt.Errorf(format, args...), new(callers.Here())}
}

func (f *Fault) Error() string {
	if !callers.Crashing() {
		return f.text()
	}
	if end := crashHandler.Load(); end != nil {
		(*end)(Located(f))
	}
	return Located(f)
}

func (f *Fault) text() string {
	if f.Rank < 0 {
		return fmt.Sprintf("shmem: %s: %v", f.Call, f.Cause)
	}
	return fmt.Sprintf("shmem: PE %d: %s: %v", f.Rank, f.Call, f.Cause)
}

func (f *Fault) Unwrap() error { return f.Cause }

// Located returns a fault's message, with the line of the Go program that made the call.
func Located(f *Fault) string {
	if f.origin == nil {
		return f.text()
	}
	return f.origin.Cite(f.text())
}

var crashHandler atomic.Pointer[func(message string)]

// OnCrash has end called, in place of Go's dump of the stack, when any
// goroutine panics with a Fault that it does not recover.
func OnCrash(end func(message string)) { crashHandler.Store(&end) }
