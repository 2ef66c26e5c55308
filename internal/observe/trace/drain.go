package trace

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/ledger"
	"github.com/farside/farside/internal/observe/scribe"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/observe/ticks"
)

// The file is brought up to date after each period with fewer than busyEvents.
const (
	period     = 250 * time.Millisecond
	busyEvents = 250000
)

// A Drain moves the events of a host's PEs to a file.
type Drain struct {
	Reader
	loop     scribe.Loop
	ledgers  ledger.Shelf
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
}

// Tool starts a drain for another launcher.
var Tool = scribe.Tool{Kind: scribe.Trace, Variable: env.TraceVariable, Start: func(j *job.Job, path string, r scribe.Role) (func() error, error) {
	limit, err := limitOfHost()
	if err != nil {
		return nil, err
	}
	d, err := start(j, path, limit, r)
	return func() error { return d.Finish(func(int, int) bool { return true }) }, err
}}

// Start has the PEs of a job, which have not attached yet, traced to a file.
func Start(j *job.Job, path string, limit Limit) (*Drain, error) {
	return start(j, path, limit, scribe.InLauncher)
}

func start(j *job.Job, path string, limit Limit, r scribe.Role) (*Drain, error) {
	d := &Drain{path: path, limit: limit, named: map[uint32]bool{}, format: formatter{clock: ticks.NewClock()}}
	d.format.sites = &sites{resolver: site.NewResolver(j), words: map[Name]words{}}
	if err := d.open(j); err != nil {
		_ = d.closeFiles()
		return nil, scribe.Trace.CannotWrite(path, err)
	}
	d.loop.Start(j, d.Desk, r, d)
	return d, nil
}

func (d *Drain) open(j *job.Job) (err error) {
	d.ledgers, err = ledger.ShelfOf(j)
	if err := cmp.Or(err, d.Reader.open(j, scribe.Trace)); err != nil {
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

// Update implements scribe.Output.
func (d *Drain) Update() time.Duration {
	d.write(d.hasLeisure)
	d.recent = 0
	return period
}

// Flush implements scribe.Output.
func (d *Drain) Flush(isOver bool) error {
	d.settled = isOver || d.haveAllFinalized()
	d.write(func() bool { return true })
	if !d.settled {
		return nil
	}
	return d.shortfall()
}

// haveAllFinalized reports whether the file may be marked as complete while the PEs
// still live. The mark would stay if this process were killed.
func (d *Drain) haveAllFinalized() bool {
	return !slices.ContainsFunc(d.sources, func(l *Source) bool {
		return l.Head.Load() != l.Tail.Load() || d.job.State(int(l.Rank)) != job.Finalized
	})
}

// hasLeisure serves the PEs that have rung, and reports whether there is time for JSON.
func (d *Drain) hasLeisure() bool {
	if d.HasRung() {
		d.Arm()
		d.Collect()
	}
	return d.recent < busyEvents && !d.loop.IsStopping()
}

func (d *Drain) fail(err error) { d.failure = cmp.Or(d.failure, err) }

// Collect moves finished events from the tracks to the spool.
func (d *Drain) Collect() {
	d.fail(d.findTracks())
	for _, l := range d.sources {
		l.look()
	}
	share := d.shareThatFits()
	for _, l := range d.sources {
		all := len(l.fresh[0]) + len(l.fresh[1])
		n := int(math.Ceil(share * float64(all)))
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
	ledgers, err := d.ledgers.All()
	b = appendLedgers(b, ledgers)
	for _, l := range d.sources {
		if e := l.current; e.Name != 0 {
			e.Name, e.End = e.Name|unfinished, ticks.Now()
			b = format.appendEvents(b, []Event{trackMark(l.Track), e})
		}
	}
	d.fail(err)
	return b
}

// appendClosing adds the last event.
func (d *Drain) appendClosing(b []byte, complete bool) []byte {
	s := state{Complete: complete, Missed: d.Missed.Load()}
	if d.hasStopped() {
		s.Limit = d.limit.Bytes
	}
	return s.append(b, d.format.named, d.job.Size())
}

func (d *Drain) put(tail []byte) {
	d.lines = d.format.sites.define(d.lines)
	d.fail(cmp.Or(d.document.write(d.lines, tail), d.format.sites.failure))
	d.lines = d.lines[:0]
}

// Finish completes the file, once the PEs are gone. It tells progress how many
// events are written and how many there are, and gives up if that returns
// false. The file is valid even then. An error says what is missing from it.
func (d *Drain) Finish(progress func(done, total int) bool) error {
	d.loop.Stop()
	d.Collect()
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
	return d.incomplete(cmp.Or(d.failure, d.overflow, d.Shortfall()))
}

func (d *Drain) incomplete(cause error) error { return scribe.Trace.Incomplete(d.path, cause) }
