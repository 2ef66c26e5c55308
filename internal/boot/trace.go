package boot

import (
	"os"
	"os/exec"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/ledger"
	"github.com/farside/farside/internal/observe/scribe"
	"github.com/farside/farside/internal/observe/trace"
	"github.com/farside/farside/internal/transport/observed"
)

// Tools are the files that a PE has written, if a variable asks for them and Farside's launcher is not there.
var Tools = []scribe.Tool{trace.Tool}

// startScribes has this host's calls recorded, if the environment asks for that. The host's first PE calls it.
func (p *Process) startScribes(j *job.Job, rank int) error {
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

func (p *Process) joinTrace() (err error) {
	if p.Recorder, err = trace.Attach(p.PE.Job(), p.PE.Rank()); p.Recorder == nil || err != nil {
		return err
	}
	totals, err := ledger.New(p.PE.Job(), p.PE.Rank())
	if err != nil {
		return err
	}
	p.PE.SetTools(append(p.PE.Tools(), totals))
	if p.binding.Command == "" {
		observed.Install(p.PE, &trace.Tracer{Recorder: p.Recorder, Stopped: p.PE.Bypass})
	}
	return os.Unsetenv(env.TraceVariable) // a job that the program starts would write over the file
}
