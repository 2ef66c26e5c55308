package boot

import (
	"cmp"
	"os"

	"github.com/farside/farside/internal/base/env"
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
	return trace.StartScribe(j, cmp.Or(p.binding.Command, "/proc/self/exe"), trace.HostPath(path, rank))
}

func (p *Process) joinTrace() (err error) {
	if p.Recorder, err = trace.Attach(p.PE.Job(), p.PE.Rank()); p.Recorder == nil || err != nil {
		return err
	}
	if p.binding.Command == "" {
		observed.Install(p.PE, &trace.Tracer{Recorder: p.Recorder})
	}
	return os.Unsetenv(env.TraceVariable) // a job that the program starts would write over the file
}
