package boot

import (
	"cmp"
	"os"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/trace"
)

// startTrace has this host traced, if the environment asks for that. The host's first PE calls it.
func (p *Process) startTrace(j *job.Job, rank int) error {
	path := os.Getenv(env.TraceVariable)
	if path == "" {
		return nil
	}
	return trace.StartScribe(j, cmp.Or(p.binding.Command, "/proc/self/exe"), trace.HostPath(path, rank))
}

func (p *Process) joinTrace(config *core.Config) (err error) {
	if p.Recorder, err = trace.Attach(config.Job, config.Rank); p.Recorder == nil || err != nil {
		return err
	}
	if p.binding.Command == "" {
		config.Tracer, config.Indirect = &trace.Tracer{Recorder: p.Recorder}, true
	}
	return os.Unsetenv(env.TraceVariable) // a job that the program starts would write over the file
}
