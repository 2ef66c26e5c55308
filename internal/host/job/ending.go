package job

import (
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/sys"
)

// An Ending says why a job stopped before all its PEs had finished.
type Ending struct {
	Rank      int    // the PE that it started with
	Status    int    // the job's exit status
	Message   string // for stderr, or empty
	OnPurpose bool   // the program asked for it, so its exit handlers get more time
	IsMishap  bool   // a link was lost or a PE was killed, so the program is not to blame
}

// How long a PE's exit handlers may take, in milliseconds.
const (
	handlerTimeOnPurpose    = 60_000
	handlerTimeAfterFailure = 2_000
)

// HandlerTime holds how many milliseconds exit handlers may take, once the job has ended.
func (j *Job) HandlerTime() *atomic.Uint32 { return &j.header.handlerTime }

// CutShort is set to 1 by whoever tells the user that exit handlers were cut short.
func (j *Job) CutShort() *atomic.Uint32 { return &j.header.cutShort }

// storedEnding belongs to whoever moves header.ended to claimed.
type storedEnding struct {
	rank, status, length int32
	isMishap             bool
	message              [64 << 10]byte
}

const (
	running = iota
	claimed
	published
)

// End ends the job, unless someone else did so first, and reports whether it
// was the first. Waiting PEs notice and leave; the launcher stops the rest.
func (j *Job) End(e Ending) bool {
	h := j.header
	if !h.ended.CompareAndSwap(running, claimed) {
		return false
	}
	h.ending.rank, h.ending.status, h.ending.isMishap = int32(e.Rank), int32(e.Status), e.IsMishap
	h.ending.length = int32(copy(h.ending.message[:], e.Message))
	h.handlerTime.Store(handlerTimeAfterFailure)
	if e.OnPurpose {
		h.handlerTime.Store(handlerTimeOnPurpose)
	}
	h.ended.Store(published) // publishes ending; pairs with the load in Ending
	sys.Wake(&h.ended)
	for rank := range j.pes {
		j.pes[rank].Ring()
	}
	return true
}

// HasEnded reports whether Ending would. Like End, it allocates nothing and takes no lock.
func (j *Job) HasEnded() bool { return j.header.ended.Load() == published }

// Ending returns how the job ended, if it has.
func (j *Job) Ending() (Ending, bool) {
	h := j.header
	if !j.HasEnded() {
		return Ending{}, false
	}
	length := min(max(int(h.ending.length), 0), len(h.ending.message))
	onPurpose := h.handlerTime.Load() == handlerTimeOnPurpose
	return Ending{int(h.ending.rank), int(h.ending.status), string(h.ending.message[:length]), onPurpose, h.ending.isMishap}, true
}

// AwaitEnding blocks until the job has ended.
func (j *Job) AwaitEnding() Ending {
	for {
		seen := j.header.ended.Load()
		if e, ok := j.Ending(); ok {
			return e
		}
		sys.Sleep(&j.header.ended, seen, time.Hour)
	}
}
