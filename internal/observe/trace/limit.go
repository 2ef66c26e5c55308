package trace

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/env"
)

// A Limit is the size at which a trace stops.
type Limit struct {
	Bytes int64
	// Say, unless it is nil, is given one line when that happens.
	Say func(line string)
}

// Calls are spooled until, by an estimate, they leave two such shares of the limit. They are
// written until they leave one, which is for the events that end the file.
const marginShare = 64

func (l Limit) toSpool() int64 { return l.Bytes - 2*(l.Bytes/marginShare) }

func (l Limit) toWrite() int64 { return l.Bytes - l.Bytes/marginShare }

func (l Limit) announce(path string) {
	if l.Say != nil {
		l.Say(fmt.Sprintf("farside: the trace %q has stopped at its limit of %s; for the whole job use --profile, or raise %s",
			path, formatLimit(l.Bytes), env.TraceSizeVariable))
	}
}

func formatLimit(size int64) string {
	if size < 1<<20 {
		return strconv.FormatInt(size>>10, 10) + " KiB"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(size)/(1<<20)), ".0") + " MiB"
}

// limitOfHost is the limit under another launcher, where each host has a file and a writer.
func limitOfHost() (Limit, error) {
	size, err := env.TraceSize(os.Getenv(env.TraceSizeVariable))
	first := os.Getenv(env.TraceVariable)
	return Limit{size, func(line string) {
		if isFirstToStop(first) {
			fmt.Fprintln(os.Stderr, line)
		}
	}}, err
}

// isFirstToStop lets one of the hosts that share a folder speak for all: that which locks a byte of PE 0's file,
// for the rest of its life. The byte lies beyond the data, as locks on SMB would keep writes out.
func isFirstToStop(path string) bool {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return true
	}
	err = unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: math.MaxInt64 - 1, Len: 1})
	return !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES)
}

// estimate returns about how many bytes a track's events will take as JSON, from a sample of them.
func (d *Drain) estimate(l *Track, events []Event) int64 {
	if len(events) == 0 {
		return 0
	}
	sample, format := events[:1+len(events)/128], d.format // a copy, which leaves the track that is being written as it is
	d.scratch = format.appendEvents(format.appendEvents(d.scratch[:0], []Event{trackMark(l)}), sample)
	return int64(len(d.scratch)) * int64(len(events)) / int64(len(sample))
}

// shareThatFits returns how much of each track's fresh events may be spooled, so that all stop at about one time.
func (d *Drain) shareThatFits() float64 {
	if d.hasStopped() {
		return 0
	}
	room, size := d.limit.toSpool()-d.estimated, int64(0)
	for _, l := range d.sources {
		size += d.estimate(l.Track, l.fresh[0]) + d.estimate(l.Track, l.fresh[1])
	}
	d.estimated += size
	if size <= room {
		return 1
	}
	return float64(room) / float64(size)
}

// trim cuts the lines for the next write where the estimate has been too low, and then drops the spool.
func (d *Drain) trim() {
	d.lines = d.format.sites.define(d.lines)
	if room := max(d.limit.toWrite()-d.document.body, 0); int64(len(d.lines)) > room {
		d.lines = d.lines[:bytes.LastIndexByte(d.lines[:room], '\n')+1]
		d.spool.clear()
		d.stop()
	}
}

func (d *Drain) hasStopped() bool { return d.header.stopped.Load() }

// stop ends the recording. The totals, and the calls in progress, stay as they are now.
func (d *Drain) stop() {
	if !d.hasStopped() {
		d.lines = d.appendStanding(d.lines)
		d.header.stopped.Store(true)
		d.limit.announce(d.path)
	}
}
