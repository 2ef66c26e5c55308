package job

import (
	"fmt"

	"github.com/farside/farside/internal/base/goruntime/callers"
)

// A Fault is something that went wrong in one call of one PE.
type Fault struct {
	Rank   int    // the calling PE, or -1 where that cannot be known
	Call   string // the call, under the name that its binding gives it
	Cause  error
	Origin *callers.Stack // or nil
}

// Go programs get faults as a public type of package shmem, which replaces these two.
var (
	// FaultToError returns what to panic with, or to return.
	FaultToError = func(f *Fault) error { return f }
	// ErrorToFault undoes that, and returns nil for the value of any other panic.
	ErrorToFault = func(cause any) *Fault {
		f, _ := cause.(*Fault)
		return f
	}
)

// Faultf returns a fault whose cause is formatted as by fmt.Errorf.
func Faultf(rank int, call, format string, args ...any) error {
	return FaultToError(&Fault{rank, call, fmt.Errorf(format, args...), new(callers.Here())})
}

func (f *Fault) Error() string {
	if f.Rank < 0 {
		return fmt.Sprintf("shmem: %s: %v", f.Call, f.Cause)
	}
	return fmt.Sprintf("shmem: PE %d: %s: %v", f.Rank, f.Call, f.Cause)
}

func (f *Fault) Unwrap() error { return f.Cause }

// Located is Error with the line of the Go program that made the call.
func (f *Fault) Located() string {
	if f.Origin == nil {
		return f.Error()
	}
	return f.Origin.Cite(f.Error())
}
