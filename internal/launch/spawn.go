package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/launch/hub"
)

// A spawner starts the processes of a job's PEs.
type spawner struct {
	plan      plan
	job       *job.Job
	output    *output
	files     descriptors // what all PEs share
	controlFD int
	heapFD    int
	input     *os.File // PE 0's, or nil for the keeper's own
	noInput   *os.File
	lifelines []int
	env       []string // what all PEs share
	pinner    *pinner  // nil if PEs are not pinned
}

func newSpawner(p plan, terms hub.Terms, j *job.Job, ranks []int, out *output) (*spawner, error) {
	files, err := inheritedDescriptors()
	if err != nil {
		return nil, err
	}
	control, heap := j.Files()
	s := &spawner{plan: p, job: j, output: out, controlFD: files.add(control.Fd()), heapFD: files.add(heap.Fd())}
	s.files, s.env = files, slices.Concat(os.Environ(), p.Env)
	if terms.Chaos.IsSet { // it may be another node's
		s.env = append(s.env, env.ChaosVariable+"="+terms.Chaos.String())
	}
	if terms.Restarts > 0 {
		s.env = append(s.env, restartVariable+"="+strconv.Itoa(terms.Restarted))
	}
	if s.noInput, err = os.Open(os.DevNull); err != nil {
		return nil, err
	}
	s.pinner, err = newPinner(p.Placement, ranks)
	return s, err
}

// spawn starts one PE and returns its pid.
func (s *spawner) spawn(rank int) (int, error) {
	files := slices.Clone(s.files)
	if rank != 0 {
		files.set(unix.Stdin, s.noInput.Fd())
	} else if s.input != nil {
		files.set(unix.Stdin, s.input.Fd())
	}
	stdout, stderr, err := s.output.connect(rank, func() bool { return s.job.State(rank) == job.Starting })
	if err != nil {
		return 0, s.resourceError(rank, err)
	}
	defer closeDescriptor(stdout)
	if stderr != stdout {
		defer closeDescriptor(stderr)
	}
	files.set(unix.Stdout, uintptr(stdout))
	files.set(unix.Stderr, uintptr(stderr))

	lifeline, writeEnd, err := newPipe() // the write end stays open until the run is over
	if err != nil {
		return 0, s.resourceError(rank, err)
	}
	defer closeDescriptor(lifeline)
	s.lifelines = append(s.lifelines, writeEnd)
	identity := job.Environ(rank, s.job.Size(), s.controlFD, s.heapFD, files.add(uintptr(lifeline)))

	if s.pinner != nil {
		if err := s.pinner.pin(rank); err != nil {
			return 0, s.resourceError(rank, err)
		}
		defer s.pinner.unpin()
	}
	part := s.plan.partOf(rank)
	program := part.Program
	pid, err := syscall.ForkExec(program.Path, append([]string{program.Name}, part.Args...), &syscall.ProcAttr{
		Env:   lastValues(slices.Concat(s.env, part.Env, identity, []string{s.job.Source(writeEnd)})),
		Dir:   part.Dir,
		Files: files,
		Sys:   &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL},
	})
	switch {
	case err == nil:
		return pid, nil
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.ENOMEM), errors.Is(err, unix.EMFILE), errors.Is(err, unix.EBADF):
		return 0, s.resourceError(rank, err)
	}
	return 0, program.startError(err)
}

func (s *spawner) close() {
	_, _ = s.noInput.Close(), s.input.Close() // the latter may be nil
	for _, fd := range s.lifelines {
		closeDescriptor(fd)
	}
}

func (s *spawner) resourceError(rank int, err error) error {
	remedy := ""
	switch {
	case errors.Is(err, unix.EMFILE), errors.Is(err, unix.EBADF): // dup3 says EBADF at the limit
		err, remedy = unix.EMFILE, fmt.Sprintf("; raise ulimit -n to %d", 3*s.plan.PEs+64)
	case errors.Is(err, unix.EAGAIN):
		remedy = "; raise ulimit -u"
	}
	return fmt.Errorf("cannot start PE %d of %d: %w%s", rank, s.job.Size(), err, remedy)
}

// lastValues keeps only the last value of each variable.
func lastValues(environment []string) []string {
	return (&exec.Cmd{Env: environment}).Environ()
}
