package launch

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/farside/farside/internal/base/goruntime"
	"github.com/farside/farside/internal/base/goruntime/shortage"
)

const (
	noAddressSpace = "out of address space; raise ulimit -v"
	noData         = "out of memory; raise ulimit -d"
	noThread       = shortage.NoThread

	// A process that has begun its last words is gone within lastWordsTime. Otherwise they were a child's.
	lastWordsTime = 2 * time.Second
)

// A refusal is how a process starts to say that a limit has stopped it, where it cannot end the job with a line of its own.
// Go's runtime goes on with a dump, and can die so before any code of the program runs.
type refusal struct {
	openings   []string
	cause      string // or empty, if the dump tells it
	beforeInit bool   // later, package shortage sees to it, and these words are the program's or a child's
}

var refusals = []refusal{
	{[]string{"shmem: " + noAddressSpace}, noAddressSpace, false}, // the C library's, like the next two
	{[]string{"shmem: " + noData}, noData, false},
	{[]string{"shmem: " + noThread}, noThread, false},
	{[]string{goruntime.DumpOfNoThreadInCgo}, noThread + ", -v or -d", false},
	{[]string{goruntime.DumpOfNoAddressSpace}, noAddressSpace, true},
	{[]string{goruntime.DumpOfNoThread}, noThread, true},
	{goruntime.DumpsOfNoMemory, "", true},
}

// A PE that cannot map the control block has to say so by itself.
var cannotJoin = regexp.MustCompile(`^shmem: PE \d+: \w+: reserve \d+ bytes of address space`)

// lastWords is what a PE has written since the start of what may be a refusal. It is held back.
type lastWords struct {
	text    strings.Builder
	refusal *refusal // once it is one
}

// findRefusal returns where in text one starts, or else where one may be about to, with nil. That is the text's end if none does.
func findRefusal(text []byte, isStarting bool) (start int, found *refusal) {
	if isStarting && cannotJoin.Match(text) {
		return 0, &refusals[0]
	}
	start = len(text)
	for i, r := range refusals {
		if r.beforeInit && !isStarting {
			continue
		}
		for _, opening := range r.openings {
			if at := bytes.Index(text, []byte(opening)); at >= 0 && at < start {
				start, found = at, &refusals[i]
			}
			for _, first := range []string{goruntime.DumpOfFatalError, goruntime.DumpOfCgo} { // these are written apart from the rest
				if found == nil && strings.HasPrefix(opening, first) && bytes.HasSuffix(text, []byte(first)) {
					start = len(text) - len(first)
				}
			}
		}
	}
	return start, found
}

// receive passes what the stream has read on to the sink, unless it is a refusal. Like those below, it needs the sink's lock.
func (s *stream) receive(data []byte) {
	switch w := s.lastWords; {
	case s.isStarting == nil:
		s.sink.accept(s, data)
		return
	case w != nil && w.refusal != nil:
		w.text.Write(data)
		if w.text.Len() >= largestPipe {
			s.releaseLastWords()
		}
		return
	case w != nil:
		data, s.lastWords = append([]byte(w.text.String()), data...), nil
	}
	start, found := findRefusal(data, s.isStarting())
	if start > 0 {
		s.sink.accept(s, data[:start])
	}
	if start < len(data) {
		s.holdLastWords(data[start:], found)
	}
}

func (s *stream) holdLastWords(data []byte, r *refusal) {
	w := &lastWords{refusal: r}
	w.text.Write(data)
	s.lastWords = w
	time.AfterFunc(lastWordsTime, func() {
		s.sink.Lock()
		defer s.sink.Unlock()
		if s.lastWords == w && !s.isClosed {
			s.releaseLastWords()
		}
	})
}

func (s *stream) releaseLastWords() {
	if w := s.lastWords; w != nil {
		s.lastWords = nil
		s.sink.accept(s, []byte(w.text.String()))
	}
}

func (s *stream) close() {
	if s.lastWords != nil && s.lastWords.refusal == nil {
		s.releaseLastWords()
	}
	s.sink.close(s)
}

func (w *lastWords) lacksDump() bool {
	return w.refusal.beforeInit && !strings.Contains(w.text.String(), "\nruntime.throw(")
}

func (w *lastWords) cause() string {
	if w.refusal.cause != "" {
		return w.refusal.cause
	}
	var dump shortage.Dump
	dump.Add(w.text.String())
	if !dump.HasLine() { // the runtime could not even start
		return noAddressSpace + " or -d"
	}
	return string(dump.AppendCause(nil, true))
}

// settleRefusals returns the line that stands for the PEs which a limit has stopped, if there are any.
// The words of a PE that has succeeded, or that only look like the runtime's, are passed on. The streams must be drained.
func (o *output) settleRefusals(hasSucceeded map[int]bool) (line string) {
	o.stderr.Lock()
	defer o.stderr.Unlock()
	for _, s := range o.streams {
		if s.sink != o.stderr || s.lastWords == nil {
			continue
		}
		if hasSucceeded[s.rank] || s.lastWords.lacksDump() {
			s.releaseLastWords()
		} else if line == "" {
			line = fmt.Sprintf("farside: PE %d: %s", s.rank, s.lastWords.cause())
		}
	}
	return line
}
