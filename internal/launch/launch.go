// Package launch starts the PEs of a job and sees the job to its end.
//
// Two processes share the work. The front, which calls [Run], stays in the
// process group that the shell knows. It executes itself again as the keeper,
// which leads a new process group, builds the program, starts the PEs and
// relays their output. A signal for the front's group thus reaches the PEs
// only through the keeper, so exactly once. Both are subreapers, and each
// cleans up if the other is killed.
//
// A job on several hosts has such a pair on each, which is a node, and package hub ties their keepers together.
package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/launch/hub"
	"github.com/farside/farside/internal/launch/placement"
)

// Config describes a job.
type Config struct {
	Program string   // a binary, by path or on PATH, a Go package folder or a .go file
	Args    []string // the program's arguments, without its name
	PEs     int      // zero for one in each slot; with Join, those of this node
	Parts   []Part   // if set, these stand for Program and Args, and their PEs add up to PEs
	Env     []string // NAME=value pairs that add to or replace the PEs' environment
	Tag     bool     // prefix each line of output with its PE

	Placement placement.Policy
	Hosts     Hosts    // empty for this host
	Launcher  Launcher // empty for the best at hand
	Join      Join     // with an address, this host is one node of the job
	Dir       string   // the working directory, if other hosts must have it too
	Restarts  int      // how often to run the job again, if a PE is killed or a link is lost
	// VirtualHosts, if over 1, splits the PEs into so many groups that share no memory and talk over loopback.
	VirtualHosts int
	// Trace, if set, is the file in which to record every call.
	Trace string
	// Profile, if set, is the file in which to keep the totals of the calls.
	Profile string
	Check   bool          // look for data races between library calls, even in a program that was not built for that
	Chaos   env.Seed      // if not set, the PEs' environment may set it
	Timeout time.Duration // for the PEs to finish in; zero for none

	Stdin, Stdout, Stderr *os.File // nil stands for this process's own
}

// Statuses of the launcher's own failures, as shells use them.
const (
	StatusFailure       = hub.StatusFailure
	StatusUsage         = 2
	StatusTimeout       = hub.StatusTimeout
	StatusNotExecutable = 126
	StatusNotFound      = 127
)

// Run runs a job and returns its exit status, once all its processes are gone
// and its output is written. It explains any failure on cfg.Stderr.
//
// Run passes this process's signals on to the job, and may take any child
// process for one of the job's. So run one job at a time, and nothing beside it.
func Run(cfg Config) int {
	stdio := [3]*os.File{cmp.Or(cfg.Stdin, os.Stdin), cmp.Or(cfg.Stdout, os.Stdout), cmp.Or(cfg.Stderr, os.Stderr)}
	var status int
	p, err := newPlan(cfg)
	switch {
	case err != nil:
	case p.Route.handsOver():
		status, err = handOver(p, stdio)
	default:
		status, err = runFront(p, stdio, tether{})
	}
	if err != nil {
		return complain(stdio[2], err)
	}
	return status
}

// A failure is an error that has an exit status of its own.
type failure struct {
	error
	status int
}

func failf(status int, format string, args ...any) error {
	return failure{fmt.Errorf(format, args...), status}
}

func statusOf(err error) int {
	if f, ok := errors.AsType[failure](err); ok {
		return f.status
	}
	return StatusFailure
}

// complain prints err and returns the status to exit with.
func complain(stderr *os.File, err error) int {
	_, _ = fmt.Fprintf(stderr, "farside: %v\n", err)
	return statusOf(err)
}
