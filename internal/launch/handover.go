package launch

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// handOver has another launcher run the job. Unless a build must be removed
// afterwards, or the time watched, that launcher replaces this process.
func handOver(p plan, stdio [3]*os.File) (status int, err error) {
	if p.BuildDir != "" {
		// Every host must see the working directory, whereas each has a /tmp of its own.
		if p.BuildDir, err = filepath.Abs(".farside-" + rand.Text()); err != nil {
			return 0, err
		}
		defer func() { _ = os.RemoveAll(p.BuildDir) }()
		if status := p.buildParts(&inbox{direct: notifyInterrupts()}); status != 0 {
			return status, nil
		}
	}
	if err := p.makePathsAbsolute(); err != nil {
		return 0, err
	}
	args, variables, err := p.Route.Launcher.commandLine(p)
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(p.Route.Command, args...)
	cmd.Env = variables
	if p.Chaos.IsSet { // nobody may be left to say so when the job fails
		_, _ = fmt.Fprintf(stdio[2], "farside: the job runs with --chaos=%d\n", p.Chaos.Value)
	}
	if p.BuildDir == "" && p.Timeout == 0 && stdio == [3]*os.File{os.Stdin, os.Stdout, os.Stderr} {
		return 0, fmt.Errorf("cannot run %s: %w", cmd.Path, syscall.Exec(cmd.Path, cmd.Args, cmd.Environ()))
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdio[0], stdio[1], stdio[2]
	return accompany(cmd, p.Timeout)
}

// accompany runs cmd to its end, and passes signals on to it.
func accompany(cmd *exec.Cmd, timeout time.Duration) (status int, err error) {
	runtime.LockOSThread() // Pdeathsig watches the thread
	defer runtime.UnlockOSThread()
	signals := notifyInterrupts()
	signal.Notify(signals, unix.SIGUSR1, unix.SIGUSR2)
	defer signal.Stop(signals)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: unix.SIGTERM}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan struct{})
	var waitErr error
	go func() {
		waitErr = cmd.Wait()
		close(done)
	}()
	var timeoutDue <-chan time.Time
	if timeout > 0 {
		timeoutDue = time.After(timeout)
	}
	for {
		select {
		case <-timeoutDue:
			_ = cmd.Process.Signal(unix.SIGTERM)
			defer time.AfterFunc(cleanupTime, func() { _ = cmd.Process.Kill() }).Stop()
			<-done
			return 0, failf(StatusTimeout, "the job has run past its timeout of %v", timeout)
		case sig := <-signals:
			// The terminal has told cmd too, and launchers take a second Ctrl-C as an order to give up.
			if sig != unix.SIGINT || !ownsTerminal() {
				_ = cmd.Process.Signal(sig)
			}
		case <-done:
			if cmd.ProcessState == nil {
				return 0, waitErr
			}
			if end := cmd.ProcessState.Sys().(syscall.WaitStatus); end.Signaled() {
				return signalStatus(end.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}

func ownsTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}
