package scribe

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/host/job"
)

// Where Farside's launcher is not there to serve a host, the farside command
// does so in a process of its own: the writer. A starter launches it and exits at
// once, so that the program has no child that it does not know of. These are their argv[0].
const (
	StarterName = "farside-trace-starter"
	WriterName  = "farside-scribe"
)

// What both inherit. The writer sends ready as its answer, or else why it is not.
const (
	controlFD = 3 + iota
	heapFD
	answerFD
	stderrFD // not the starter's own, as a command of another release would print its usage there
	ready    = "ready"
)

// A Tool is a kind of file that a variable can ask for.
type Tool struct {
	Kind
	Variable string
	// Start has the PEs of a job, which have not attached yet, record to a file. Finish completes that once they are gone.
	Start func(j *job.Job, path string, r Role) (finish func() error, err error)
}

// RunWriter is the farside command under StarterName or WriterName. Its arguments are the kind and the path.
func RunWriter(name string, args []string, tools []Tool) error {
	chosen := slices.IndexFunc(tools, func(t Tool) bool { return len(args) == 2 && args[0] == t.String() })
	if chosen < 0 {
		return errors.New("only a PE starts this command")
	}
	answer := os.NewFile(answerFD, "answer")
	var err error
	if name == StarterName {
		_ = unix.CloseRange(stderrFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) // the program's pipes; from Linux 5.11
		writer := command("/proc/self/exe", WriterName, args, os.NewFile(controlFD, ""), os.NewFile(heapFD, ""), answer)
		writer.Stderr = os.NewFile(stderrFD, "")
		err = writer.Start()
	} else {
		err = tools[chosen].serveUntilPEsEnd(args[1], answer)
	}
	if err != nil {
		_, err = io.WriteString(answer, err.Error())
	}
	return err
}

func command(binary, name string, args []string, files ...*os.File) *exec.Cmd {
	// In a session of its own, it is spared the signals that end the job.
	return &exec.Cmd{Path: binary, Args: append([]string{name}, args...), ExtraFiles: files, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
}

// StartWriter is Start for the PE that has made the job's shared memory. It
// runs the farside command at binary until the host's last PE is gone.
func (t Tool) StartWriter(j *job.Job, binary, path string) error {
	if err := j.Declare(job.RecordingPEs); err != nil {
		return err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	control, heap := j.Files()
	starter := command(binary, StarterName, []string{t.String(), path}, control, heap, w, os.Stderr)
	if err := cmp.Or(starter.Start(), w.Close()); err != nil {
		return fmt.Errorf("start the process that writes the %v: %w", t.Kind, err)
	}
	_ = starter.Wait() // the program's handler of SIGCHLD may get there first
	answer, err := io.ReadAll(r)
	if err != nil || string(answer) == ready {
		return err
	}
	return errors.New(cmp.Or(string(answer), "the process that writes the "+t.String()+" ended at its start"))
}

// StartInPE is StartWriter where there is no farside command. A goroutine of
// the calling PE serves the host, so what it has not written at its death is lost.
func (t Tool) StartInPE(j *job.Job, rank int, path string) error {
	if err := j.Declare(t.presence()); err != nil {
		return err
	}
	_, err := t.Start(j, path, inPE+Role(rank))
	return err
}

func (t Tool) serveUntilPEsEnd(path string, answer *os.File) error {
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGPIPE) // Slurm sends these to every process
	j, err := job.Open(controlFD, heapFD)
	if err != nil {
		return err
	}
	if err := j.Declare(t.presence()); err != nil {
		return err
	}
	finish, err := t.Start(j, path, inOwnProcess)
	if err != nil {
		return err
	}
	_, _ = io.WriteString(answer, ready)
	_ = answer.Close()
	if err := errors.Join(j.AwaitAbsence(job.RecordingPEs), finish()); err != nil {
		fmt.Fprintln(os.Stderr, "farside:", err)
	}
	return nil
}
