package launch

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/farside/farside/internal/base/goruntime"
)

const (
	noAddressSpace = "out of address space; raise ulimit -v"
	noThread       = "cannot start a thread; raise ulimit -u"

	// A process that has begun its last words is gone within lastWordsTime. Otherwise they were a child's.
	lastWordsTime = 2 * time.Second
)

// A refusal is how a process starts to say that a limit has stopped it. Go's
// runtime goes on with a dump, and can die so before any code of the program runs.
type refusal struct {
	openings   []string
	cause      string
	beforeInit bool // later, the dump shows which allocation of the program's it was
}

var refusals = []refusal{
	{[]string{"shmem: " + noAddressSpace, goruntime.DumpOfNoAddressSpace}, noAddressSpace, false}, // the first is the C library's
	{[]string{"shmem: " + noThread, goruntime.DumpOfNoThread}, noThread, false},
	{[]string{goruntime.DumpOfNoThreadInCgo}, noThread + " or -v", false},
	{goruntime.DumpsOfNoMemory, noAddressSpace, true},
}

// A PE that cannot map the control block has to say so by itself.
var cannotJoin = regexp.MustCompile(`^shmem: PE \d+: \w+: reserve \d+ bytes of address space`)

// An opening is the start of a PE's standard error, which is held back while it may be a refusal.
type opening struct {
	isStarting func() bool // the PE has not initialised
	text       strings.Builder
	cause      string // once it is one
}

// add reports whether all the text is still to be held back.
func (o *opening) add(data []byte) bool {
	o.text.Write(data)
	text := o.text.String()
	if o.isStarting() && cannotJoin.MatchString(text) {
		o.cause = noAddressSpace
	}
	mayBe := o.cause != ""
	for _, r := range refusals {
		if r.beforeInit && !o.isStarting() {
			continue
		}
		for _, start := range r.openings {
			if strings.HasPrefix(text, start) {
				o.cause = r.cause
			}
			mayBe = mayBe || o.cause != "" || strings.HasPrefix(start, text)
		}
	}
	return mayBe && len(text) < largestPipe
}

// receive passes what the stream has read on to the sink, unless it is a refusal. Like those below, it needs the sink's lock.
func (s *stream) receive(data []byte) {
	if s.opening == nil {
		s.sink.accept(s, data)
		return
	}
	isFirst := s.opening.text.Len() == 0
	if !s.opening.add(data) {
		s.releaseOpening()
	} else if isFirst {
		time.AfterFunc(lastWordsTime, func() {
			s.sink.Lock()
			defer s.sink.Unlock()
			s.releaseOpening()
		})
	}
}

func (s *stream) releaseOpening() {
	if o := s.opening; o != nil && o.text.Len() > 0 {
		s.opening = nil
		s.sink.accept(s, []byte(o.text.String()))
	}
}

func (s *stream) close() {
	if s.opening != nil && s.opening.cause != "" {
		s.refusal, s.opening = s.opening.cause, nil
	}
	s.releaseOpening()
	s.sink.close(s)
}

// refusal returns the line that stands for the PEs which a limit has stopped, if there are any. The output must be drained.
func (o *output) refusal() string {
	for _, s := range o.streams {
		if s.refusal != "" {
			return fmt.Sprintf("farside: PE %d: %s", s.rank, s.refusal)
		}
	}
	return ""
}
