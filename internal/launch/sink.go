package launch

import (
	"bytes"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/launch/bar"
)

const (
	// chunkSize is the size of a read, and the longest unfinished line held back.
	chunkSize = 64 << 10

	// On a terminal, PE 0's unfinished line shows after promptDelay. An unfinished
	// line keeps the other PEs' lines off the screen for at most promptPatience.
	promptDelay    = 50 * time.Millisecond
	promptPatience = time.Second
)

// A sink merges streams into one file, line by line.
//
// A line that cannot be held back to its end makes its stream the owner of the
// file. The other streams are still read meanwhile, into their backlogs: the
// owner's PE may be waiting for theirs.
type sink struct {
	file         *os.File
	isTerminal   bool
	isPipe       bool
	isTagged     bool
	hasOneWriter bool
	bar          *bar.Bar
	written      *atomic.Int64
	failures     chan<- error

	sync.Mutex
	owner      *stream
	ownedSince time.Time
	waiting    []*stream // have output that the owner keeps back
	midLine    *stream   // wrote the file's last byte, which is not a newline
	isBroken   bool      // the file takes no more
	hasFailed  bool
	tagged     []byte
	buffer     [chunkSize]byte
}

// accept takes what s has read. Like the methods below, it needs the lock.
func (k *sink) accept(s *stream, data []byte) {
	s.held.add(data)
	k.advance(s)
	if err := s.held.spill(); err != nil {
		k.fail(err)
	}
	if k.isTerminal && s.held.size() > 0 {
		k.remind(s)
	}
}

func (k *sink) close(s *stream) {
	s.isClosed = true
	k.advance(s)
}

// advance writes what s can, then what waited for it.
func (k *sink) advance(s *stream) {
	if k.owner != nil && k.owner != s {
		if !s.isWaiting {
			s.isWaiting = true
			k.waiting = append(k.waiting, s)
		}
		return
	}
	k.release(s, k.ready(s))
	k.serveWaiting()
}

func (k *sink) serveWaiting() {
	for k.owner == nil && len(k.waiting) > 0 {
		s := k.waiting[0]
		k.waiting, s.isWaiting = k.waiting[1:], false
		k.release(s, k.ready(s))
	}
}

// ready returns how many of the bytes that s holds are due.
func (k *sink) ready(s *stream) int64 {
	all, lines := s.held.size(), s.held.wholeLines
	if s.isClosed || k.hasOneWriter || all-lines >= chunkSize || (k.owner == s && lines == 0) {
		return all
	}
	return lines
}

// release writes the first n bytes that s holds. No other stream may be the owner.
func (k *sink) release(s *stream, n int64) {
	if err := s.held.take(n, func(data []byte) { k.emit(s, data) }); err != nil {
		k.fail(err)
	}
	switch {
	case k.midLine != s || s.isClosed:
		k.owner = nil
	case k.owner == nil && n > 0:
		k.owner, k.ownedSince = s, time.Now()
	}
}

// remind sees to it that what s holds reaches the terminal.
func (k *sink) remind(s *stream) {
	if s.hasReminder || (s.rank != 0 && !s.isWaiting) {
		return
	}
	s.hasReminder = true
	time.AfterFunc(promptDelay, func() {
		k.Lock()
		defer k.Unlock()
		s.hasReminder = false
		if s.isWaiting && s.held.wholeLines > 0 && time.Since(k.ownedSince) >= promptPatience {
			k.owner = nil
			k.serveWaiting()
		}
		if s.rank == 0 && k.owner == nil {
			k.release(s, s.held.size())
		}
		if s.held.size() > 0 {
			k.remind(s)
		}
	})
}

func (k *sink) emit(s *stream, data []byte) {
	continuesLine := k.midLine == s
	if !continuesLine {
		k.endLine()
	}
	k.midLine = s
	if data[len(data)-1] == '\n' {
		k.midLine = nil
	}
	if k.isTagged {
		k.tagged = k.tagged[:0]
		for line := range bytes.Lines(data) {
			if !continuesLine {
				k.tagged = append(k.tagged, s.tag...)
			}
			k.tagged, continuesLine = append(k.tagged, line...), false
		}
		data = k.tagged
	}
	k.write(data)
}

func (k *sink) endLine() {
	if k.midLine != nil {
		k.midLine = nil
		k.write([]byte{'\n'})
	}
}

func (k *sink) write(data []byte) {
	if k.isBroken {
		return
	}
	n, err := k.writePastBar(data)
	k.written.Add(int64(n))
	if err != nil {
		k.isBroken = true
		k.fail(err)
	}
}

func (k *sink) writePastBar(data []byte) (int, error) {
	if k.isTerminal {
		return k.bar.Write(k.file, data)
	}
	if k.isPipe {
		k.bar.Share() // its reader may print, as tee does
	}
	return k.file.Write(data)
}

func (k *sink) fail(err error) {
	if !k.hasFailed {
		k.hasFailed = true
		k.failures <- err
	}
}

// announce takes the lock and writes text on lines of its own.
func (k *sink) announce(text string) {
	k.Lock()
	defer k.Unlock()
	k.endLine()
	k.write([]byte(text))
}
