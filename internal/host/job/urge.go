package job

import "sync/atomic"

// An Urge is a reason for the clean-ups that wait for other PEs to return, so
// that a program which deferred them gets to report its own error.
type Urge uint8

// The urges.
const (
	Stuck  Urge = iota // every PE has been blocked for long
	Doomed             // a call has failed, and is about to end the job
)

// Urge reaches the clean-ups that are waiting on this host now.
func (j *Job) Urge(u Urge) { j.header.urges[u].Add(1) }

// Urges returns a count that Urge raises.
func (j *Job) Urges(u Urge) uint32 { return j.header.urges[u].Load() }

// AnyCleansUp reports whether a PE that has exited, or one that has not, is in a clean-up.
func (j *Job) AnyCleansUp(exited bool) bool {
	for rank := range j.pes {
		if j.pes[rank].CleanUps.Load() > 0 && j.Exited(rank) == exited {
			return true
		}
	}
	return false
}

// storedDoom belongs to whoever moves its state to claimed.
type storedDoom struct {
	state   atomic.Uint32
	message [1 << 10]byte
}

// SetDoom keeps the message of the first failure that is held back for a program's own error.
func (j *Job) SetDoom(message string) {
	if d := &j.header.doom; d.state.CompareAndSwap(running, claimed) {
		setText(d.message[:], message)
		d.state.Store(published) // publishes message; pairs with the load in Doom
	}
}

// Doom returns what SetDoom kept, or "".
func (j *Job) Doom() string {
	if d := &j.header.doom; d.state.Load() == published {
		return textOf(d.message[:])
	}
	return ""
}
