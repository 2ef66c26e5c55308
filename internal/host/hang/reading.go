package hang

import (
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/host/job"
)

// sightReading adds the file that a PE reads. To wait for its bytes is to be blocked.
func (pe *Sighting) sightReading(r *job.Reading) {
	a, isReading := r.File()
	switch {
	case !isReading:
	case r.IsWaiting.Load():
		a.Detail = "for data from " + strconv.Quote(a.Detail)
		pe.Blocked = append(pe.Blocked, a)
	default:
		a.Detail = "on data from " + strconv.Quote(a.Detail)
		pe.Reading = &a
	}
}

// A reader is what a Watch has last seen of a PE that reads files.
type reader struct {
	steps         uint64
	processorTime time.Duration
}

// look reports whether the PE waits for a file, and whether it has got anywhere since the last look.
// Unlike a blocked call, a system call cannot say that for itself.
func (seen *reader) look(j *job.Job, rank int) (waits, hasProgressed bool) {
	r, before := j.Reading(rank), *seen
	if r == nil || r.Calls.Load()%2 == 0 || j.Exited(rank) {
		return false, false
	}
	seen.steps, waits = r.Steps.Load(), r.IsWaiting.Load()
	if waits {
		seen.processorTime = processorTimeOf(j.PEInfo(rank).Pid())
	}
	computes := seen.processorTime-before.processorTime > Interval/time.Duration(idleShareOf(j))
	return waits, seen.steps != before.steps || computes
}

// processorTimeOf returns zero for a process that is gone.
func processorTimeOf(pid int) time.Duration {
	const scheduled = 2 // the kernel's CPUCLOCK_SCHED, as in clock_getcpuclockid
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|scheduled), &used)
	return time.Duration(used.Nano())
}
