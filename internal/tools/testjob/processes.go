package testjob

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Mark is an environment variable, as NAME=value, by which a test finds all that a command has started.
type Mark string

// NewMark returns a mark that no process has yet. Open MPI's mpirun passes its name on to other hosts.
func NewMark() Mark { return Mark("OMPI_TESTJOB=" + rand.Text()) }

// Processes returns the live processes that have the mark.
func (m Mark) Processes() (pids []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
	for _, folder := range folders {
		// Those that cannot be read are gone, or not ours.
		if environ, _ := os.ReadFile(folder + "/environ"); bytes.Contains(environ, []byte(m)) {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			pids = append(pids, pid)
		}
	}
	return pids
}

// Kill kills the processes that have the mark.
func (m Mark) Kill() {
	for _, pid := range m.Processes() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// ExitsBy waits until a process has exited, and reports whether that was before the deadline.
func ExitsBy(pid int, deadline time.Time) bool {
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
