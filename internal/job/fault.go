package job

import "fmt"

// A Fault is something that went wrong in one call of one PE.
type Fault struct {
	Rank  int    // the calling PE, or -1 where that cannot be known
	Call  string // the call, under the name that its binding gives it
	Cause error
}

// Faultf returns a Fault whose cause is formatted as by fmt.Errorf.
func Faultf(rank int, call, format string, args ...any) *Fault {
	return &Fault{rank, call, fmt.Errorf(format, args...)}
}

func (f *Fault) Error() string {
	if f.Rank < 0 {
		return fmt.Sprintf("shmem: %s: %v", f.Call, f.Cause)
	}
	return fmt.Sprintf("shmem: PE %d: %s: %v", f.Rank, f.Call, f.Cause)
}

func (f *Fault) Unwrap() error { return f.Cause }
