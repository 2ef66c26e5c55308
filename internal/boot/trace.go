package boot

import (
	"os"
	"os/exec"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/trace"
	"github.com/farside/farside/internal/transport/observed"
)

// startTrace has this host traced, if the environment asks for that. The host's first PE calls it.
func (p *Process) startTrace(j *job.Job, rank int) error {
	path := os.Getenv(env.TraceVariable)
	if path == "" {
		return nil
	}
	path = trace.HostPath(path, rank)
	if p.binding.Command != "" {
		return trace.StartWriter(j, p.binding.Command, path)
	}
	// A Go program needs nothing installed, so the command may be missing or of another release.
	if command, err := exec.LookPath("farside"); err == nil && trace.StartWriter(j, command, path) == nil {
		return nil
	}
	return trace.StartInPE(j, rank, path)
}

func (p *Process) joinTrace() (err error) {
	if p.Recorder, err = trace.Attach(p.PE.Job(), p.PE.Rank()); p.Recorder == nil || err != nil {
		return err
	}
	if p.binding.Command == "" {
		observed.Install(p.PE, &trace.Tracer{Recorder: p.Recorder, Stopped: p.PE.Bypass})
	} else {
		p.PE.SetTools(event.Tools{p.Recorder})
	}
	return os.Unsetenv(env.TraceVariable) // a job that the program starts would write over the file
}
