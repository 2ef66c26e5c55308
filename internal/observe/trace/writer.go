package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/host/job"
)

// Where Farside's launcher is not there to drain a host, the farside command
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

// RunWriter is the farside command under StarterName or WriterName.
func RunWriter(name string, args []string) error {
	if len(args) != 1 {
		return errors.New("only a PE starts this command")
	}
	answer := os.NewFile(answerFD, "answer")
	var err error
	if name == StarterName {
		_ = unix.CloseRange(stderrFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) // the program's pipes; from Linux 5.11
		writer := command("/proc/self/exe", WriterName, args[0], os.NewFile(controlFD, ""), os.NewFile(heapFD, ""), answer)
		writer.Stderr = os.NewFile(stderrFD, "")
		err = writer.Start()
	} else {
		err = drainUntilPEsEnd(args[0], answer)
	}
	if err != nil {
		_, err = io.WriteString(answer, err.Error())
	}
	return err
}

func command(binary, name, path string, files ...*os.File) *exec.Cmd {
	// In a session of its own, it is spared the signals that end the job.
	return &exec.Cmd{Path: binary, Args: []string{name, path}, ExtraFiles: files, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
}

// HostPath returns the file of the host whose first PE is given: path itself for PE 0, else as in out.pe4.json.
func HostPath(path string, firstPE int) string {
	if firstPE == 0 {
		return path
	}
	extension := filepath.Ext(path)
	return fmt.Sprintf("%s.pe%d%s", strings.TrimSuffix(path, extension), firstPE, extension)
}

// StartWriter is Start for the PE that has made the job's shared memory. It
// runs the farside command at binary until the host's last PE is gone.
func StartWriter(j *job.Job, binary, path string) error {
	if err := j.Declare(job.TracedPEs); err != nil {
		return err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	control, heap := j.Files()
	starter := command(binary, StarterName, path, control, heap, w, os.Stderr)
	if err := cmp.Or(starter.Start(), w.Close()); err != nil {
		return fmt.Errorf("start the process that writes the trace: %w", err)
	}
	_ = starter.Wait() // the program's handler of SIGCHLD may get there first
	answer, err := io.ReadAll(r)
	if err != nil || string(answer) == ready {
		return err
	}
	return errors.New(cmp.Or(string(answer), "the process that writes the trace ended at its start"))
}

// StartInPE is StartWriter where there is no farside command. A goroutine of
// the calling PE drains the host, so what it has not written at its death is lost.
func StartInPE(j *job.Job, rank int, path string) error {
	if err := j.Declare(job.TraceWriter); err != nil {
		return err
	}
	_, err := startOnHost(j, path, byPE+uint32(rank))
	return err
}

func startOnHost(j *job.Job, path string, drainer uint32) (*Drain, error) {
	limit, err := limitOfHost()
	if err != nil {
		return nil, err
	}
	return start(j, path, limit, drainer)
}

// Leave is the Flush of a process that exits, which need not have finalized.
func (r *Recorder) Leave() {
	r.header.exiting.Add(1)
	r.Flush()
}

func drainUntilPEsEnd(path string, answer *os.File) error {
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGPIPE) // Slurm sends these to every process
	j, err := job.Open(controlFD, heapFD)
	if err != nil {
		return err
	}
	if err := j.Declare(job.TraceWriter); err != nil {
		return err
	}
	d, err := startOnHost(j, path, byWriter)
	if err != nil {
		return err
	}
	_, _ = io.WriteString(answer, ready)
	_ = answer.Close()
	if err := errors.Join(j.AwaitAbsence(job.TracedPEs), d.Finish(func(int, int) bool { return true })); err != nil {
		fmt.Fprintln(os.Stderr, "farside:", err)
	}
	return nil
}
