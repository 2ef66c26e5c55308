package launch

import (
	"errors"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// A terminal is this process's controlling terminal. If there is none, it has
// no foreground and ignores changes.
type terminal struct{ fd int }

func openTerminal() terminal {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return terminal{-1}
	}
	return terminal{fd}
}

func (t terminal) close() { closeDescriptor(t.fd) }

// foreground returns the process group that may read the terminal, or -1.
func (t terminal) foreground() int {
	group, err := unix.IoctlGetUint32(t.fd, unix.TIOCGPGRP)
	if err != nil {
		return -1
	}
	return int(group)
}

// pass gives the terminal to group to, if group from has it.
func (t terminal) pass(from, to int) bool {
	if t.foreground() != from {
		return false
	}
	// From the background, the change is allowed only with SIGTTOU blocked.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var blocked, previous unix.Sigset_t
	blocked.Val[0] = 1 << (unix.SIGTTOU - 1)
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, &previous)
	err := unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, to)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil)
	return err == nil
}

// reclaim gives the terminal to group to, if the group that has it is gone.
func (t terminal) reclaim(to int) {
	if holder := t.foreground(); holder > 1 && errors.Is(unix.Kill(-holder, 0), unix.ESRCH) {
		t.pass(holder, to)
	}
}

// relayTyping returns a pipe with what is typed while this process is in the foreground. A keeper
// that read the terminal itself would be stopped by Ctrl-Z, and could then not stop the PEs of other hosts.
func relayTyping(keyboard *os.File) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go copyAndClose(w, typing{keyboard})
	return r, nil
}

type typing struct{ keyboard *os.File }

func (t typing) Read(buffer []byte) (int, error) {
	for fd := int(t.keyboard.Fd()); ; time.Sleep(terminalRetry) {
		_, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1)
		if group := (terminal{fd}).foreground(); err == nil && (group < 0 || group == unix.Getpgrp()) {
			return t.keyboard.Read(buffer)
		}
	}
}

func isTerminal(f *os.File) bool {
	_, err := unix.IoctlGetTermios(int(f.Fd()), unix.TCGETS)
	return err == nil
}
