package launch

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/env"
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
	if err != nil && s.verdict.status == 0 {
		s.verdict.status = StatusFailure
	}
	if err != nil {
		s.verdict.fail(StatusFailure, "farside: "+err.Error())
	}
}

// takeInterrupt reports whether an interrupt has come, when no PE is left to pass it to.
func (s *supervisor) takeInterrupt() bool {
	select {
	case sig := <-s.inbox.requests:
		return isInterrupt(sig)
	case <-s.inbox.direct:
		return true
	default:
		return false
	}
}
