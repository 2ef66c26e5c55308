package launch

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/hub"
	"github.com/farside/farside/internal/observe/trace"
)

const (
	// A trace that takes longer than slowTrace to write shows its progress, and
	// may be interrupted. An earlier interrupt is the one that ended the job.
	slowTrace        = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// settleFile makes the file of an option and the PEs' environment agree. Under another launcher only the latter counts.
func (cfg *Config) settleFile(path *string, variable string) {
	if *path != "" {
		cfg.Env = append(slices.Clone(cfg.Env), variable+"="+*path)
	}
	*path = cfg.getenv(variable)
}

// getenv returns the value that a variable will have in the PEs.
func (cfg *Config) getenv(name string) (value string) {
	for _, pair := range slices.Concat(os.Environ(), cfg.Env) {
		if rest, ok := strings.CutPrefix(pair, name+"="); ok {
			value = rest
		}
	}
	return value
}

func (s *supervisor) startTrace() (err error) {
	if s.plan.Trace != "" {
		s.trace, err = trace.Start(s.job, s.plan.Trace, trace.Limit{Bytes: s.plan.TraceSize, Say: func(line string) { s.announce(line + "\n") }})
	}
	return err
}

// finishTrace writes the rest of the trace. The PEs must be gone.
func (s *supervisor) finishTrace() {
	if s.trace == nil {
		return
	}
	_, notTerminal := unix.IoctlGetTermios(unix.Stderr, unix.TCGETS)
	patientUntil := time.Now().Add(slowTrace)
	var shown time.Time
	err := s.trace.Finish(func(done, total int) bool {
		interrupted := s.takeInterrupt()
		if time.Now().Before(patientUntil) {
			return true
		}
		if notTerminal == nil && time.Since(shown) > progressInterval && !s.inbox.isFrontGone() {
			shown = time.Now()
			fmt.Fprintf(os.Stderr, "\rfarside: writing the trace: %d%%", 100*done/total)
		}
		return !interrupted
	})
	if !shown.IsZero() {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	if s.sendsTrace {
		err = cmp.Or(err, s.trace.Split(s.sendPiece))
	}
	s.noteShortfall(err)
}

// noteShortfall fails a job whose file lacks something, if there is such an error.
func (s *supervisor) noteShortfall(err error) {
	if err != nil {
		s.verdict.status = cmp.Or(s.verdict.status, StatusFailure)
		s.verdict.note("farside: " + err.Error())
	}
}

// sendPiece waits until the hub has taken a piece of the trace, and reports whether to go on.
func (s *supervisor) sendPiece(piece trace.Piece) bool {
	s.tell(piece)
	for sent := s.link.Flushed(); !isDoneWithin(sent, progressInterval); {
		if s.takeInterrupt() {
			return false
		}
	}
	return !s.takeInterrupt()
}

// takeInterrupt reports whether an interrupt has come, when no PE is left to pass it to.
func (s *supervisor) takeInterrupt() bool {
	select {
	case sig := <-s.inbox.requests:
		return isInterrupt(sig)
	case <-s.inbox.direct:
		return true
	case message := <-s.news:
		s.hear(message)
		_, isInterrupt := message.(hub.Interrupt)
		return isInterrupt || s.isAborted
	case <-s.reportDue:
		s.reportOnRequest()
		return false
	default:
		return false
	}
}
