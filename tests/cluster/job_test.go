//go:build cluster

package cluster

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/tools/testjob"
)

// hangLimit outlasts the time in which a cut link must be noticed.
const hangLimit = 45 * time.Second

// A job is a launcher's command. Unlike Farside's own launcher, these may
// return a moment before their last process has gone.
type job struct {
	t              *testing.T
	cmd            *exec.Cmd
	mark           string // in the environment of its processes, on every host
	pipe           *bufio.Reader
	watchdog       *time.Timer
	stdout, stderr strings.Builder
}

func start(t *testing.T, cmd *exec.Cmd) *job {
	t.Helper()
	j := &job{t: t, cmd: cmd, mark: "OMPI_TEST_JOB=" + rand.Text()} // mpirun passes on names with this prefix
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append(cmd.Environ(), j.mark), &j.stderr, hangLimit
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	j.pipe = bufio.NewReader(io.TeeReader(pipe, &j.stdout))
	kill := func() {
		for _, pid := range j.processes() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		_ = pipe.Close()
	}
	j.watchdog = time.AfterFunc(hangLimit, kill)
	t.Cleanup(func() {
		kill()
		_ = cmd.Wait() // for a test that stopped before job.Wait
	})
	return j
}

// ReadLine waits for the next line of standard output.
func (j *job) ReadLine() string {
	j.t.Helper()
	line, err := j.pipe.ReadString('\n')
	if err != nil {
		j.t.Fatalf("the job ended before a line that the test waits for\n%v", j.Wait())
	}
	return line
}

// Wait returns the job's result. The test fails if the job hangs or leaves a process behind.
func (j *job) Wait() testjob.Result {
	j.t.Helper()
	_, _ = io.Copy(io.Discard, j.pipe) // fails only if the watchdog closes it
	_ = j.cmd.Wait()
	r := testjob.Result{Stdout: j.stdout.String(), Stderr: j.stderr.String(), Status: j.cmd.ProcessState.ExitCode()}
	if !j.watchdog.Stop() {
		j.t.Fatalf("%v still ran after %v\n%v", j.cmd, hangLimit, r)
	}
	deadline := time.Now().Add(5 * time.Second)
	for _, pid := range j.processes() {
		if !exitsBy(pid, deadline) {
			j.t.Errorf("process %d outlived its job", pid)
		}
	}
	return r
}

func (j *job) processes() (pids []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
	for _, folder := range folders {
		if environ, _ := os.ReadFile(folder + "/environ"); bytes.Contains(environ, []byte(j.mark)) {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			pids = append(pids, pid)
		}
	}
	return pids
}

func exitsBy(pid int, deadline time.Time) bool {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return errors.Is(err, unix.ESRCH)
	}
	defer func() { _ = unix.Close(fd) }()
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(max(time.Until(deadline).Milliseconds(), 0)))
		if !errors.Is(err, unix.EINTR) {
			return n == 1
		}
	}
}
