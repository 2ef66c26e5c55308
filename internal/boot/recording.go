package boot

import (
	"cmp"
	"os"
	"os/exec"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/ledger"
	"github.com/farside/farside/internal/observe/recording"
	"github.com/farside/farside/internal/observe/scribe"
	"github.com/farside/farside/internal/observe/tally"
	"github.com/farside/farside/internal/observe/trace"
	"github.com/farside/farside/internal/transport/observed"
)

// Tools are the files that a PE has written, if a variable asks for them and Farside's launcher is not there.
var Tools = []scribe.Tool{trace.Tool, tally.Tool}

// startScribes has this host's calls recorded, if the environment asks for that. The host's first PE calls it.
func (p *Process) startScribes(j *job.Job, rank int) error {
	if err := scribe.CheckApart(os.Getenv(env.TraceVariable), os.Getenv(env.ProfileVariable), ""); err != nil {
		return err
	}
	for _, tool := range Tools {
		if path := os.Getenv(tool.Variable); path != "" {
			if err := p.startScribe(tool, j, rank, scribe.HostPath(path, rank)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Process) startScribe(tool scribe.Tool, j *job.Job, rank int, path string) error {
	if p.binding.Command != "" {
		return tool.StartWriter(j, p.binding.Command, path)
	}
	// A Go program needs nothing installed, so the command may be missing or of another release.
	if command, err := exec.LookPath("farside"); err == nil && tool.StartWriter(j, command, path) == nil {
		return nil
	}
	return tool.StartInPE(j, rank, path)
}

// joinScribes has the PE record for those that its host has.
func (p *Process) joinScribes() (err error) {
	pe, j, r := p.PE, p.PE.Job(), &p.Recorders
	if r.Trace, err = trace.Attach(j, pe.Rank()); err != nil {
		return err
	}
	if r.Profile, err = tally.Attach(j, pe.Rank()); err != nil || r.Trace == nil && r.Profile == nil {
		return err
	}
	if r.Ledger, err = ledger.New(j, pe.Rank()); err != nil {
		return err
	}
	pe.SetTools(append(pe.Tools(), r.Ledger))
	if r.Profile != nil {
		pe.SetTools(append(pe.Tools(), r.Profile))
	}
	if p.binding.Command == "" {
		tool := &recording.Tool{Recorders: *r, Job: j, Rank: pe.Rank(), AllDirect: pe.Can.AllDirect, Stopped: pe.Bypass}
		observed.Install(pe, tool)
		if r.Trace == nil {
			pe.CountWith(tool)
		}
	}
	// A job that the program starts would write over the files.
	return cmp.Or(os.Unsetenv(env.TraceVariable), os.Unsetenv(env.ProfileVariable))
}
