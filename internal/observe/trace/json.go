package trace

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"github.com/farside/farside/internal/observe/scribe"
	"github.com/farside/farside/internal/observe/ticks"
)

// A document is the trace's file. It is valid JSON after every write, as each
// ends with a tail that the next replaces.
type document struct {
	file *os.File
	body int64 // where the tail starts
	tail []byte
}

// create starts the file with no events.
func (d *document) create(path string, tail []byte) (err error) {
	if err := scribe.CheckRegular(path); err != nil {
		return err
	}
	if d.file, err = os.Create(path); err != nil {
		return err
	}
	return d.write([]byte(opening), tail)
}

func (d *document) write(lines, tail []byte) error {
	if len(lines) == 0 && bytes.Equal(tail, d.tail) {
		return nil
	}
	all := append(lines, tail...)
	if _, err := d.file.WriteAt(all, d.body); err != nil {
		// The disk had room for the old tail.
		_, _ = d.file.WriteAt(d.tail, d.body)
		_ = d.file.Truncate(d.body + int64(len(d.tail)))
		return err
	}
	shrinks := len(all) < len(d.tail)
	d.body, d.tail = d.body+int64(len(lines)), append(d.tail[:0], tail...)
	if shrinks {
		return d.file.Truncate(d.body + int64(len(tail)))
	}
	return nil
}

// Version is that of the file's format. Version 1 had the PE as its pid, and did not give its number.
const Version = 2

// FirstPID is PE 0's pid, as viewers take 0 for the kernel's idle process. It
// lies beyond every rank, so each event shows by itself which version it is of.
const FirstPID = 100000

// threadID is unique in the job, as viewers take it for the kernel's. A PE's
// first thread has its pid, and thread 2 of PE 7 is 200007.
func threadID(rank int32, number int64) int64 { return number*FirstPID + int64(rank) }

const (
	opening    = "{\"traceEvents\":[\n"
	stateStart = `{"name":"trace_state"`
)

// A state is what the last event says of the calls that are missing.
type state struct {
	Complete bool
	Missed   uint64
	Limit    int64 // at which the trace has stopped, or zero
}

// append adds the last event. It names one of the file's PEs, and how many the job has on all hosts.
func (s state) append(b []byte, rank uint32, pes int) []byte {
	b = fmt.Appendf(b, stateStart+`,"ph":"M","pid":%d,"args":{"version":%d,"complete":%t,"missed":%d,"pes":%d`,
		FirstPID+rank, Version, s.Complete && s.Missed == 0 && s.Limit == 0, s.Missed, pes)
	if s.Limit > 0 {
		b = fmt.Appendf(b, `,"limit":%d`, s.Limit)
	}
	return append(b, "}}\n]}\n"...)
}

// A formatter turns events into lines of JSON.
type formatter struct {
	clock  *ticks.Clock
	sites  *sites
	last   Name
	words  words  // of last
	thread []byte // the middle of the current track's lines
	named  uint32 // a PE of this file, for the last event, whose pid would otherwise count as 0
}

// trackMark returns the entry of the spool that says whose events follow.
func trackMark(l *Track) Event { return Event{Target: int32(l.Rank), Bytes: int64(l.Number)} }

func (f *formatter) appendProcess(b []byte, rank uint32) []byte {
	f.named = rank
	return fmt.Appendf(b, `{"name":"process_name","ph":"M","pid":%d,"args":{"name":"PE %d"}},`+"\n", FirstPID+rank, rank)
}

func (f *formatter) appendEvents(b []byte, events []Event) []byte {
	for i := range events {
		e := &events[i]
		if e.Name == 0 {
			f.thread = fmt.Appendf(nil, `,"pid":%d,"tid":%d,"args":{`, FirstPID+e.Target, threadID(e.Target, e.Bytes))
			continue
		}
		if name := e.Name &^ unfinished; name != f.last {
			f.last, f.words = name, f.sites.wordsOf(name, f.named)
		}
		start := f.clock.At(e.Start)
		b = appendMicroseconds(append(b, f.words.head...), start)
		b = appendMicroseconds(append(b, `,"dur":`...), max(f.clock.At(e.End)-start, 0))
		b = append(append(b, f.thread...), f.words.site...)
		if e.Target >= 0 {
			b = append(strconv.AppendInt(append(b, `"target":`...), int64(e.Target), 10), ',')
		}
		if e.Target == Continued {
			b = append(b, `"continued":true,`...)
		}
		if e.Bytes >= 0 {
			b = append(strconv.AppendInt(append(b, `"bytes":`...), e.Bytes, 10), ',')
		}
		if e.Name&unfinished != 0 {
			b = append(b, `"unfinished":true`...)
		}
		if b[len(b)-1] == ',' {
			b = b[:len(b)-1]
		}
		b = append(b, "}},\n"...)
	}
	return b
}

func appendMicroseconds(b []byte, nanoseconds int64) []byte {
	rest := nanoseconds % 1000
	return append(strconv.AppendInt(b, nanoseconds/1000, 10), '.', byte('0'+rest/100), byte('0'+rest/10%10), byte('0'+rest%10))
}
