package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

// The file is brought up to date after each period with fewer than busyEvents.
const (
	period     = 250 * time.Millisecond
	busyEvents = 250000
)

// A Drain moves the events of a host's PEs to a file.
type Drain struct {
	Reader
	path     string
	part     *os.File // the same file, if it is to be split
	spool    *spool
	document document
	format   formatter

	limit     Limit
	estimated int64 // the size of the file, once all that has been spooled is in it
	scratch   []byte

	named    map[uint32]bool // by rank
	lines    []byte          // for the next write
	recent   int             // events in this period
	settled  bool            // the PEs were done at the last Flush, and no event has come since
	failure  error           // after which events are thrown away, so that the job goes on
	overflow error           // likewise, though those in the spool are still written
	stopping atomic.Bool
	stopped  chan struct{}

	complaint sync.Once
}

// Start has the PEs of a job, which have not attached yet, traced to a file.
func Start(j *job.Job, path string, limit Limit) (*Drain, error) {
	return start(j, path, limit, byLauncher)
}

func start(j *job.Job, path string, limit Limit, drainer uint32) (*Drain, error) {
	d := &Drain{
		Reader: Reader{job: j}, path: path, limit: limit, named: map[uint32]bool{}, stopped: make(chan struct{}),
		format: formatter{job: j, clock: newClock(), heads: map[Name][]byte{}},
	}
	if err := d.open(); err != nil {
		_ = d.closeFiles()
		return nil, cannotWrite(path, err)
	}
	d.header.drainer.Store(drainer)
	go d.run()
	return d, nil
}

func cannotWrite(path string, cause error) error {
	return fmt.Errorf("cannot write the trace %q: %w", path, withoutPath(cause))
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

func (d *Drain) open() (err error) {
	if d.header, err = headerOf(d.job); err != nil {
		return err
	}
	if err := d.document.create(d.path, d.appendClosing(nil, false)); err != nil {
		return err
	}
	d.spool, err = newSpool(filepath.Dir(d.path))
	return err
}

func (d *Drain) closeFiles() error {
	if d.spool != nil {
		_ = d.spool.file.Close() // nothing in it is of use any more
	}
	return d.document.file.Close()
}

func (d *Drain) run() {
	defer close(d.stopped)
	for due := time.Now().Add(period); ; {
		armed := sys.Arm(&d.header.doorbell)
		if d.stopping.Load() {
			return
		}
		asked := d.header.asked.Load()
		d.collect()
		switch {
		case asked != d.header.answered.Load():
			d.settled = d.arePEsDone()
			d.write(func() bool { return true })
			if err := d.shortfall(); err != nil && d.settled && d.isInPE() {
				d.complaint.Do(func() { fmt.Fprintln(os.Stderr, "farside:", err) }) // nobody calls Finish
			}
			d.header.answered.Store(asked)
			sys.Wake(&d.header.answered)
		case time.Now().After(due):
			// A PE is about to exit once the job has ended, and nothing would mend a later write.
			if _, hasEnded := d.job.Ending(); !hasEnded || !d.isInPE() {
				d.write(d.hasLeisure)
			}
			d.recent, due = 0, time.Now().Add(period)
		}
		sys.Sleep(&d.header.doorbell, armed, max(time.Until(due), 0))
	}
}

func (d *Drain) isInPE() bool { return d.header.drainer.Load() >= byPE }

// arePEsDone reports whether the file may be marked as complete while the PEs
// still live. The mark would stay if this process were killed.
func (d *Drain) arePEsDone() bool {
	if _, hasEnded := d.job.Ending(); hasEnded || int(d.header.exiting.Load()) >= len(d.named) {
		return true
	}
	return !slices.ContainsFunc(d.sources, func(l *Source) bool {
		return l.Head.Load() != l.Tail.Load() || d.job.State(int(l.Rank)) != job.Finalized
	})
}

// hasLeisure serves the PEs that have rung, and reports whether there is time for JSON.
func (d *Drain) hasLeisure() bool {
	if d.header.doorbell.Load()&1 == 0 {
		sys.Arm(&d.header.doorbell)
		d.collect()
	}
	return d.recent < busyEvents && !d.stopping.Load()
}

func (d *Drain) fail(err error) { d.failure = cmp.Or(d.failure, err) }

// collect moves finished events from the tracks to the spool.
func (d *Drain) collect() {
	d.fail(d.findTracks())
	for _, l := range d.sources {
		l.look()
	}
	share := d.shareThatFits()
	for _, l := range d.sources {
		all := len(l.fresh[0]) + len(l.fresh[1])
		n := int(share * float64(all))
		if n > 0 {
			unwrapped := min(n, len(l.fresh[0]))
			for _, part := range [][]Event{{trackMark(l.Track)}, l.fresh[0][:unwrapped], l.fresh[1][:n-unwrapped]} {
				d.keep(part)
			}
			d.recent, d.settled = d.recent+n, false
		}
		if n < all {
			l.current = Event{} // it would follow a gap
		}
		l.taken = l.ready
		l.release()
	}
	if share < 1 {
		d.stop()
	}
}

// look finds a track's fresh events, and its current one.
func (l *Source) look() {
	head, size := l.Head.Load(), uint32(len(l.events))
	l.ready, l.current = head&^1, Event{}
	if head&1 != 0 {
		l.current = l.events[head/2%size]
	}
	first, n := l.taken/2%size, min((head-l.taken)/2, size)
	unwrapped := min(n, size-first)
	l.fresh = [2][]Event{l.events[first:][:unwrapped], l.events[:n-unwrapped]}
}

func (d *Drain) keep(events []Event) {
	if d.failure == nil && d.overflow == nil {
		if d.overflow = d.spool.push(events...); d.overflow != nil {
			d.spool.shorten()
		}
	}
}

func (d *Drain) findTracks() error {
	known := len(d.sources)
	sources, err := d.Sources()
	for _, l := range sources[known:] {
		if !d.named[l.Rank] {
			d.named[l.Rank], d.lines = true, d.format.appendProcess(d.lines, l.Rank)
		}
	}
	return err
}

// write moves events from the spool to the file, for as long as goOn allows.
func (d *Drain) write(goOn func() bool) {
	for d.failure == nil && d.spool.len() > 0 && goOn() {
		events, err := d.spool.pop()
		d.fail(err)
		if err == nil {
			d.lines = d.format.appendEvents(d.lines, events)
			d.trim()
			d.put(d.appendClosing(nil, false))
		}
	}
	if d.failure != nil || d.overflow != nil || d.spool.len() > 0 {
		d.put(d.appendClosing(nil, false))
		return
	}
	var tail []byte
	if !d.hasStopped() {
		tail = d.appendStanding(nil)
	}
	d.put(d.appendClosing(tail, d.settled))
}

// appendStanding adds the events that change as the job goes on: the totals of collectives, and the calls in progress.
func (d *Drain) appendStanding(b []byte) []byte {
	format := d.format // a copy, which leaves the track that is being written as it is
	b, err := format.appendLedgers(b, job.Offset(d.header.ledgers.Load()))
	for _, l := range d.sources {
		if e := l.current; e.Name != 0 {
			e.Name, e.End = e.Name|unfinished, ticks()
			b = format.appendEvents(b, []Event{trackMark(l.Track), e})
		}
	}
	d.fail(cmp.Or(err, format.failure))
	return b
}

// appendClosing adds the last event.
func (d *Drain) appendClosing(b []byte, complete bool) []byte {
	s := state{Complete: complete, Missed: d.header.missed.Load()}
	if d.hasStopped() {
		s.Limit = d.limit.Bytes
	}
	return s.append(b, d.format.named, d.job.Size())
}

func (d *Drain) put(tail []byte) {
	d.fail(cmp.Or(d.document.write(d.lines, tail), d.format.failure))
	d.lines = d.lines[:0]
}

// Finish completes the file, once the PEs are gone. It tells progress how many
// events are written and how many there are, and gives up if that returns
// false. The file is valid even then. An error says what is missing from it.
func (d *Drain) Finish(progress func(done, total int) bool) error {
	d.stopping.Store(true)
	sys.Ring(&d.header.doorbell)
	<-d.stopped
	d.collect()
	d.settled = true
	total := d.spool.len()
	d.write(func() bool { return progress(total-d.spool.len(), total) })
	if left := d.spool.len(); left > 0 {
		d.fail(cmp.Or(d.overflow, fmt.Errorf("interrupted with about %d events to go", left)))
	}
	closing := d.closeFiles()
	return cmp.Or(d.shortfall(), d.incomplete(closing))
}

// shortfall says what is missing from the file, if anything is.
func (d *Drain) shortfall() error {
	cause := cmp.Or(d.failure, d.overflow)
	if missed := d.header.missed.Load(); cause == nil && missed > 0 {
		cause = fmt.Errorf("it lacks %d of the calls, made by signal handlers within other calls or when memory had run out", missed)
	}
	return d.incomplete(cause)
}

func (d *Drain) incomplete(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the trace %q is incomplete: %w", d.path, withoutPath(cause))
}
