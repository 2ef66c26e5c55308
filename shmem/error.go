package shmem

import (
	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/job"
)

// An Error is what misuse panics with, and what failing calls return.
type Error struct {
	Rank  int    // the calling PE, or -1 where that cannot be known
	Call  string // the name of the call
	Cause error

	origin *callers.Stack
}

// ErrNoMemory is the cause, for [errors.Is], of an allocation that is too large.
var ErrNoMemory error

func init() {
	ErrNoMemory = core.ErrNoMemory
	job.FaultToError = func(f *job.Fault) error { return &Error{f.Rank, f.Call, f.Cause, f.Origin} }
	job.ErrorToFault = func(cause any) *job.Fault {
		if e, ok := cause.(*Error); ok {
			return e.fault()
		}
		return nil
	}
}

func (e *Error) fault() *job.Fault {
	return &job.Fault{Rank: e.Rank, Call: e.Call, Cause: e.Cause, Origin: e.origin}
}

// Error returns one line, as in "shmem: PE 2: Put: range [6:10] is outside an array of length 8".
func (e *Error) Error() string { return e.fault().Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// FirstError turns one member's error into every member's, so that all take the
// same branch. It is collective, and returns nil if every member passes nil.
//
// Otherwise a member that passed an error gets that back. The others get an
// [*Error] with the rank in the world and the text of the first member that
// failed. Of that error's chain, only a [syscall.Errno] travels for [errors.Is].
func FirstError(t *Team, err error) error {
	return t.member("FirstError").FirstError("FirstError", err)
}

// faultOfUnknownPE describes misuse of a zero value, which leads to no PE.
func faultOfUnknownPE(call, cause string) error {
	return job.Faultf(job.RankOfProcess(), call, "%s", cause)
}
