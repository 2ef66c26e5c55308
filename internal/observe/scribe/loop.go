package scribe

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

// An Output is a file, as a scribe serves it. One goroutine makes all calls.
type Output interface {
	// Collect follows each ring.
	Collect()
	// Update brings the file up to date as far as is convenient, and returns the time until the next.
	Update() time.Duration
	// Flush writes all that the PEs have recorded. IsOver says that they will record no more, though
	// some may not have finalized. If they are done, it returns what is missing from the file.
	Flush(isOver bool) error
}

// A Loop serves the PEs of a host.
type Loop struct {
	job       *job.Job
	desk      *Desk
	stopping  atomic.Bool
	stopped   chan struct{}
	complaint sync.Once
}

// firstUpdate is also the time between two looks, once a PE that runs the loop must not write any more.
const firstUpdate = 250 * time.Millisecond

// Start opens a desk, and serves it until Stop.
func (l *Loop) Start(j *job.Job, d *Desk, r Role, out Output) {
	l.job, l.desk, l.stopped = j, d, make(chan struct{})
	d.Open(r)
	go l.run(out)
}

func (l *Loop) run(out Output) {
	defer close(l.stopped)
	d := l.desk
	for due := time.Now().Add(firstUpdate); ; {
		armed := d.Arm()
		if l.IsStopping() {
			return
		}
		asked := d.asked.Load()
		out.Collect()
		switch _, hasEnded := l.job.Ending(); {
		case asked != d.answered.Load():
			if err := out.Flush(hasEnded || d.exiting.Load() >= d.attached.Load()); err != nil && d.IsInPE() {
				l.complaint.Do(func() { fmt.Fprintln(os.Stderr, "farside:", err) }) // nobody calls Finish
			}
			d.answered.Store(asked)
			sys.Wake(&d.answered)
		case time.Now().Before(due):
		case hasEnded && d.IsInPE(): // it is about to exit, and nothing would mend a write that is cut short
			due = time.Now().Add(firstUpdate)
		default:
			pause := out.Update()
			due = time.Now().Add(pause)
		}
		d.Sleep(armed, max(time.Until(due), 0))
	}
}

// IsStopping reports whether Stop has been called.
func (l *Loop) IsStopping() bool { return l.stopping.Load() }

// Stop returns once the loop makes no more calls.
func (l *Loop) Stop() {
	l.stopping.Store(true)
	l.desk.Ring()
	<-l.stopped
}
