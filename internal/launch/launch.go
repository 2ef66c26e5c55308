// Package launch starts the PEs of a job on this host and sees the job to its end.
//
// Two processes share the work. The front, which calls [Run], stays in the
// process group that the shell knows. It executes itself again as the keeper,
// which leads a new process group, builds the program, starts the PEs and
// relays their output. A signal for the front's group thus reaches the PEs
// only through the keeper, so exactly once. Both are subreapers, and each
// cleans up if the other is killed.
package launch

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/host/job"
)

// Config describes a job.
type Config struct {
	Program string   // a binary, by path or on PATH, a Go package folder or a .go file
	Args    []string // the program's arguments, without its name
	PEs     int
	Parts   []Part   // if set, these stand for Program and Args, and their PEs add up to PEs
	Env     []string // NAME=value pairs that add to or replace the PEs' environment
	Tag     bool     // prefix each line of output with its PE
	Bind    Pinning
	Hosts   Hosts // if PEs fall to any but this host, the cluster's launcher runs the job
	// VirtualHosts, if over 1, splits the PEs into so many groups that share no memory and talk over loopback.
	VirtualHosts int
	// Trace, if set, is the file in which to record every call.
	Trace   string
	Check   bool          // look for data races between library calls, even in a program that was not built for that
	Chaos   env.Seed      // if not set, the PEs' environment may set it
	Timeout time.Duration // for the PEs to finish in; zero for none

	Stdin, Stdout, Stderr *os.File // nil stands for this process's own
}

// Statuses of the launcher's own failures, as shells use them.
const (
	StatusFailure       = 1
	StatusUsage         = 2
	StatusTimeout       = 124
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
	cfg.settleTrace()
	p, err := newPlan(cfg)
	if err != nil {
		return complain(stdio[2], err)
	}
	var status int
	if cfg.Hosts.deal(cfg.PEs).includeAnother() {
		cfg.Env = p.Env
		status, err = handOver(cfg, p.Chaos, p.Parts[0].Program, stdio)
	} else {
		status, err = runFront(p, stdio)
	}
	if err != nil {
		return complain(stdio[2], err)
	}
	return status
}

// A plan is a checked Config, as the front sends it to the keeper.
type plan struct {
	Parts             []part
	Env               []string
	PEs, VirtualHosts int
	Tag, Check        bool
	Bind              Pinning
	Chaos             env.Seed
	Timeout           time.Duration
	BuildDir          string // made by the keeper and removed by both; empty if there is no build
	FrontGroup        int
	Trace             string
}

func newPlan(cfg Config) (plan, error) {
	if cfg.PEs < 1 || cfg.PEs > job.MaxSize {
		return plan{}, failf(StatusUsage, "a job has 1 to %d PEs, not %d", job.MaxSize, cfg.PEs)
	}
	if cfg.VirtualHosts < 0 {
		return plan{}, failf(StatusUsage, "the number of virtual hosts is %d", cfg.VirtualHosts)
	}
	if cfg.Timeout > 0 && cfg.Hosts.deal(cfg.PEs).includeAnother() {
		return plan{}, failf(StatusUsage, "--timeout cannot watch PEs on other hosts; use their launcher's time limit")
	}
	if len(cfg.Parts) > 0 && cfg.Hosts.deal(cfg.PEs).includeAnother() {
		return plan{}, failf(StatusUsage, `":" joins programs on this host only; for other hosts, give them to mpirun, mpiexec.hydra or srun --multi-prog`)
	}
	if cfg.Check && cfg.Hosts.deal(cfg.PEs).includeAnother() {
		return plan{}, failf(StatusUsage, "--check cannot follow PEs on other hosts; use --virtual-hosts")
	}
	seed, err := chaosSeed(cfg)
	if err != nil {
		return plan{}, err
	}
	if seed.IsSet {
		cfg.Env = append(slices.Clip(cfg.Env), env.ChaosVariable+"="+seed.String())
	}
	parts, err := findParts(cfg)
	if err != nil {
		return plan{}, err
	}
	p := plan{
		Parts: parts, Env: cfg.Env, PEs: cfg.PEs, VirtualHosts: cfg.VirtualHosts, Tag: cfg.Tag, Check: cfg.Check, Bind: cfg.Bind,
		FrontGroup: syscall.Getpgrp(), Trace: cfg.Trace, Chaos: seed, Timeout: cfg.Timeout,
	}
	if slices.ContainsFunc(parts, func(p part) bool { return p.Program.IsSource }) {
		p.BuildDir, err = filepath.Abs(filepath.Join(os.TempDir(), "farside-"+rand.Text()))
	}
	return p, err
}

// chaosSeed returns the seed that the PEs will have.
func chaosSeed(cfg Config) (seed env.Seed, err error) {
	text := os.Getenv(env.ChaosVariable)
	for _, pair := range cfg.Env {
		if value, found := strings.CutPrefix(pair, env.ChaosVariable+"="); found {
			text = value
		}
	}
	if cfg.Chaos.IsSet || text == "" {
		return cfg.Chaos, nil
	}
	if err := seed.Set(text); err != nil {
		return seed, failf(StatusUsage, "%s=%q: %v", env.ChaosVariable, text, err)
	}
	return seed, nil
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
