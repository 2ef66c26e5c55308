package job

import (
	"fmt"
	"os"
	"sync/atomic"

	"github.com/farside/farside/internal/base/sys"
)

// A State is how far a PE has come.
type State uint32

// The states in order. A PE that initialises again goes back to Running.
const (
	Starting State = iota
	Running
	Finalizing
	Finalized
)

// A PEInfo is what one PE shows of itself. All zero is a PE that has not started.
type PEInfo struct {
	// Doorbell is what waiters on this PE's memory sleep on. They call sys.Arm,
	// and whoever updates that memory atomically calls Ring.
	Doorbell atomic.Uint32
	_        [108]byte // every atomic reads Doorbell, so nothing else on its cache lines changes

	reading atomic.Uint64 // an Offset, which the PE sets once

	// RunsHandlers is set as it joins by a PE that runs exit handlers when the job ends, and then leaves by itself.
	RunsHandlers atomic.Bool
	// InHandlers is 1 from when such a PE starts them until it leaves in good order. The launcher reads it at the PE's death.
	InHandlers atomic.Uint32

	state  atomic.Uint32 // the PE writes
	exited atomic.Uint32 // the launcher writes isDead, and then hasExited

	// The PE writes the rest, and anyone may read it.

	// Stall is odd while the PE has nothing running but one blocked call.
	// It grows whenever that starts or stops being so.
	Stall atomic.Uint32
	// Polls counts how often that call has found that it must wait on.
	Polls atomic.Uint32
	// OnMemory is 1 if that call waits for a value, not for a collective or a lock.
	OnMemory atomic.Uint32
	// SpinsToSkip is how many of the PE's next waits should not spin. Only the PE reads it.
	SpinsToSkip atomic.Uint32
	// Asked is set by whoever looks for hangs, and cleared by the next test that fails, which shows itself.
	Asked atomic.Uint32
	// Waiting grows a few times a second while some call of the PE is blocked, or keeps failing.
	Waiting atomic.Uint32
	// Progress grows when such a call ends, or the PE is found to be computing beside it.
	Progress atomic.Uint32
	// CleanUps counts the PE's clean-ups that may be on the way to returning an error. See package cleanup.
	CleanUps      atomic.Uint32
	pid           atomic.Int32
	call          [52]byte         // the name of a blocked call, ended by a zero
	activityTable atomic.Uint64    // an Offset
	locks         [3]atomic.Uint64 // see ShowLock; each is a name plus one, or zero
}

// PEInfo returns what a PE shows.
func (j *Job) PEInfo(rank int) *PEInfo { return &j.pes[rank] }

// PEInfos returns what all PEs show.
func (j *Job) PEInfos() []PEInfo { return j.pes }

// Ring wakes the PE's sleeping waiters, if it has any. A full fence must come
// between the update that they wait for and this call.
func (r *PEInfo) Ring() {
	if r.Doorbell.Load()&1 != 0 {
		r.wake()
	}
}

//go:noinline
func (r *PEInfo) wake() { sys.Ring(&r.Doorbell) }

// SetState publishes the PE's progress.
func (r *PEInfo) SetState(s State) { r.state.Store(uint32(s)) }

// Claim moves the PE to Running. It fails if a process is running as this PE already.
func (r *PEInfo) Claim() bool {
	claimed := r.state.CompareAndSwap(uint32(Starting), uint32(Running)) ||
		r.state.CompareAndSwap(uint32(Finalized), uint32(Running))
	if claimed {
		r.pid.Store(int32(os.Getpid()))
	}
	return claimed
}

// Pid returns the process that claimed the PE, which may be below a wrapper, or zero.
func (r *PEInfo) Pid() int { return int(r.pid.Load()) }

// SetCall publishes the name of the call that the PE is blocked in, or "".
func (r *PEInfo) SetCall(name string) { setText(r.call[:], name) }

// Call returns what SetCall published. It is only good for messages, as the
// PE may be changing it.
func (r *PEInfo) Call() string {
	call := r.call
	return textOf(call[:])
}

// State returns how far a PE has come. It stays as it was when the PE exits.
func (j *Job) State(rank int) State { return State(j.pes[rank].state.Load()) }

const (
	isDead = 1 << iota
	hasExited
)

// MarkDead explains why the links to a far PE have ended. Unlike MarkExited, it ends no call that waits for that PE.
func (j *Job) MarkDead(rank int) { j.pes[rank].exited.Or(isDead) }

// IsDead reports whether MarkDead or MarkExited has been called.
func (j *Job) IsDead(rank int) bool { return j.pes[rank].exited.Load() != 0 }

// MarkExited records that a PE's process is gone.
func (j *Job) MarkExited(rank int) {
	j.pes[rank].exited.Or(hasExited)
	j.header.exits.Add(1)
}

// Exited reports whether a PE's process is gone.
func (j *Job) Exited(rank int) bool { return j.pes[rank].exited.Load()&hasExited != 0 }

// AnyExited reports whether Exited holds for some PE.
func (j *Job) AnyExited() bool { return j.header.exits.Load() != 0 }

// Whereabouts says which call a dead PE was blocked in, or else which call
// another was left in, as the end of a sentence. It is empty if none was.
func (j *Job) Whereabouts(rank int) string {
	if call := j.pes[rank].Call(); call != "" {
		return " in " + call
	}
	for other := range j.pes {
		if call := j.pes[other].Call(); call != "" {
			return fmt.Sprintf(" while PE %d waited in %s", other, call)
		}
	}
	return ""
}
