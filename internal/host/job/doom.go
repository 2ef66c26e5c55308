package job

import "sync/atomic"

// A job is doomed when it must end, but a PE that is in a clean-up may yet bring a better reason. See package cleanup.

// storedDoom belongs to whoever moves its state to claimed.
type storedDoom struct {
	state   atomic.Uint32
	message [1 << 10]byte
}

// SetDoom keeps the first message that it is given.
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

// AnyCleansUp reports whether a live PE may be on its way to return an error through a clean-up.
func (j *Job) AnyCleansUp() bool {
	for rank := range j.pes {
		if j.pes[rank].CleanUps.Load() > 0 && !j.Exited(rank) {
			return true
		}
	}
	return false
}
