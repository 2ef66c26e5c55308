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

// Where Farside's launcher is not there to drain a host, a process of its own
// does: the scribe. It is started through a go-between that exits at once, so
// that the program has no child that it does not know of. These are their argv[0].
const (
	goBetweenName = "farside-scribe-starter"
	scribeName    = "farside-scribe"
)

// What both inherit. The scribe writes ready to the answer, or else why it is not.
const (
	controlFD = 3 + iota
	heapFD
	answerFD
	ready = "ready"
)

// Any binary that holds this package can thus be the scribe.
func init() {
	if len(os.Args) != 2 || os.Args[0] != goBetweenName && os.Args[0] != scribeName {
		return
	}
	answer, path := os.NewFile(answerFD, "answer"), os.Args[1]
	var err error
	if os.Args[0] == goBetweenName {
		_ = unix.CloseRange(answerFD+1, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) // the program's pipes; from Linux 5.11
		err = command("/proc/self/exe", scribeName, path, os.NewFile(controlFD, ""), os.NewFile(heapFD, ""), answer).Start()
	} else {
		err = runScribe(path, answer)
	}
	if err != nil {
		_, _ = io.WriteString(answer, err.Error())
	}
	os.Exit(0)
}

func command(binary, name, path string, files ...*os.File) *exec.Cmd {
	// In a session of its own, it is spared the signals that end the job.
	return &exec.Cmd{Path: binary, Args: []string{name, path}, Stderr: os.Stderr, ExtraFiles: files, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
}

// HostPath returns the file of the host whose first PE is given: path itself for PE 0, else as in out.pe4.json.
func HostPath(path string, firstPE int) string {
	if firstPE == 0 {
		return path
	}
	extension := filepath.Ext(path)
	return fmt.Sprintf("%s.pe%d%s", strings.TrimSuffix(path, extension), firstPE, extension)
}

// StartScribe is Start for the PE that has made the job's shared memory. It
// runs binary, which must hold this package, until the host's last PE is gone.
func StartScribe(j *job.Job, binary, path string) error {
	if err := pesPresent.declare(j); err != nil {
		return err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	control, heap := j.Files()
	goBetween := command(binary, goBetweenName, path, control, heap, w)
	if err := cmp.Or(goBetween.Start(), w.Close()); err != nil {
		return fmt.Errorf("start the process that writes the trace: %w", err)
	}
	_ = goBetween.Wait() // the program's handler of SIGCHLD may get there first
	answer, err := io.ReadAll(r)
	if err != nil || string(answer) == ready {
		return err
	}
	return errors.New(cmp.Or(string(answer), "the process that writes the trace ended at its start"))
}

// Leave is the Flush of a process that exits, which need not have finalized.
func (r *Recorder) Leave() {
	r.header.exiting.Add(1)
	r.Flush()
}

func runScribe(path string, answer *os.File) error {
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGPIPE) // Slurm sends these to every process
	j, err := job.Open(controlFD, heapFD)
	if err != nil {
		return err
	}
	if err := scribePresent.declare(j); err != nil {
		return err
	}
	d, err := start(j, path, byScribe)
	if err != nil {
		return err
	}
	_, _ = io.WriteString(answer, ready)
	_ = answer.Close()
	if err := errors.Join(pesPresent.awaitEnd(j), d.Finish(func(int, int) bool { return true })); err != nil {
		fmt.Fprintln(os.Stderr, "farside:", err)
	}
	return nil
}
