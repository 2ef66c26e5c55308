package launch

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/launch/hub"
	"github.com/farside/farside/internal/launch/placement"
	"github.com/farside/farside/internal/observe/scribe"
)

// A plan is a checked Config, as the front sends it to the keeper.
type plan struct {
	Parts             []part
	Env               []string
	PEs, VirtualHosts int
	Tag, Check        bool
	Placement         placement.Policy
	Hosts             Hosts // see layOut
	Route             route
	Join              Join
	Dir               string
	Agent             agency
	Screen            screen
	hub.Terms
	BuildDir   string // made by the keeper and removed by both; empty if there is no build
	FrontGroup int
	Trace      string
	Profile    string
	TraceSize  int64
}

func newPlan(cfg Config) (p plan, err error) {
	if cfg.VirtualHosts < 0 {
		return p, failf(StatusUsage, "the number of virtual hosts is %d", cfg.VirtualHosts)
	}
	if cfg.Join != (Join{}) {
		if err := cfg.checkJoin(); err != nil {
			return p, err
		}
	}
	cfg.settleFile(&cfg.Trace, env.TraceVariable)
	cfg.settleFile(&cfg.Profile, env.ProfileVariable)
	p = plan{
		Env: cfg.Env, VirtualHosts: cfg.VirtualHosts, Tag: cfg.Tag, Check: cfg.Check, Placement: cfg.Placement, Join: cfg.Join, Dir: cfg.Dir,
		FrontGroup: syscall.Getpgrp(), Trace: cfg.Trace, Profile: cfg.Profile,
		Terms: hub.Terms{Timeout: cfg.Timeout, TimeLeft: cfg.Timeout, Restarts: cfg.Restarts},
	}
	if p.TraceSize, err = env.TraceSize(cfg.getenv(env.TraceSizeVariable)); err != nil {
		return p, failf(StatusUsage, "%v", err)
	}
	if p.Hosts, p.PEs, err = layOut(cfg); err != nil {
		return p, err
	}
	if spansHosts := p.Hosts.includeAnother() || p.Join.Address != ""; spansHosts && cfg.Check {
		return p, failf(StatusUsage, "--check cannot follow PEs on other hosts; use --virtual-hosts")
	} else if spansHosts && cfg.VirtualHosts > 1 {
		return p, failf(StatusUsage, "--virtual-hosts splits a job on one host, and this job has others")
	}
	if p.Chaos, err = chaosSeed(cfg); err != nil {
		return p, err
	}
	if p.Chaos.IsSet {
		p.Env = append(slices.Clip(p.Env), env.ChaosVariable+"="+p.Chaos.String())
	}
	if p.Parts, err = findParts(cfg); err != nil {
		return p, err
	}
	for _, part := range p.Parts {
		if err := scribe.CheckApart(p.Trace, p.Profile, part.Program.Path); err != nil {
			return p, failf(StatusUsage, "%v", err)
		}
	}
	if p.Route, err = chooseRoute(cfg.Launcher, p); err != nil {
		return p, err
	}
	if slices.ContainsFunc(p.Parts, func(p part) bool { return p.Program.IsSource }) {
		p.BuildDir, err = newBuildDir(os.TempDir())
	}
	return p, err
}

func newBuildDir(parent string) (string, error) {
	return filepath.Abs(filepath.Join(parent, "farside-"+rand.Text()))
}

// chaosSeed returns the seed that the PEs will have.
func chaosSeed(cfg Config) (seed env.Seed, err error) {
	text := cfg.getenv(env.ChaosVariable)
	if cfg.Chaos.IsSet || text == "" {
		return cfg.Chaos, nil
	}
	if err := seed.Set(text); err != nil {
		return seed, failf(StatusUsage, "%s=%q: %v", env.ChaosVariable, text, err)
	}
	return seed, nil
}
