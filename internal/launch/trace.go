package launch

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/launch/hub"
	"github.com/farside/farside/internal/observe/trace"
)

const (
	// A trace that takes longer than slowTrace to write shows its progress, and
	// may be interrupted. An earlier interrupt is the one that ended the job.
	slowTrace        = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// settleTrace makes Trace and the PEs' environment agree. Under another launcher only the latter counts.
func (cfg *Config) settleTrace() {
	const prefix = env.TraceVariable + "="
	if cfg.Trace != "" {
		cfg.Env = append(slices.Clone(cfg.Env), prefix+cfg.Trace)
	}
	for _, pair := range slices.Concat(os.Environ(), cfg.Env) {
		if path, ok := strings.CutPrefix(pair, prefix); ok {
			cfg.Trace = path
		}
	}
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
