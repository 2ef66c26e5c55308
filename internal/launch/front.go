package launch

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/goruntime"
	"github.com/farside/farside/internal/launch/bar"
)

const (
	// A signal repeated this soon is the same request: timeout(1), for one,
	// signals both its child and its process group.
	repeatWindow = 100 * time.Millisecond

	// terminalRetry paces a job that wants a terminal it cannot get.
	terminalRetry = 100 * time.Millisecond
)

// The front stands for the job before the shell: it passes signals on, stops
// when the job stops, and lends the job the terminal once a PE uses it.
type front struct {
	keeper    int          // its pid, and the job's process group
	group     int          // the front's own process group
	orders    *gob.Encoder // carries the plan, then signals; closes when the front dies
	terminal  terminal
	stderr    *os.File
	mark      bar.Mark
	lastSent  map[syscall.Signal]time.Time
	isOverSSH bool // the PEs are in no process group of this host
}

func runFront(p plan, stdio [3]*os.File, agent tether) (status int, err error) {
	if err := secureThreads(p.PEs, firstThreads+spareThreads+p.PEs); err != nil {
		return 0, err
	}
	signals, children := notifyInterrupts(), notifyChildren()
	defer signal.Stop(signals)
	defer signal.Stop(children)
	signal.Notify(signals, unix.SIGUSR1, unix.SIGUSR2)
	if !goruntime.SwapAction(unix.SIGTSTP, nil).Ignores() {
		signal.Notify(signals, unix.SIGTSTP)
	}
	if err := adoptOrphans(true); err != nil {
		return 0, err
	}
	defer func() { _ = adoptOrphans(false) }()

	mark := bar.NewMark(stdio[unix.Stderr])
	defer mark.Close()
	p.Screen = screen{Mark: mark, IsTyped: isTerminal(stdio[unix.Stdin])}
	isOverSSH := p.Route.Launcher == SSH
	if isOverSSH && p.Screen.IsTyped {
		if stdio[unix.Stdin], err = relayTyping(stdio[unix.Stdin]); err != nil {
			return 0, err
		}
	}
	keeper, orders, err := startKeeper(&p, stdio, agent.hub)
	if err != nil {
		return 0, fmt.Errorf("cannot start the job's keeper process: %w", err)
	}
	defer func() { _ = orders.Close() }()
	f := &front{
		keeper: keeper, group: p.FrontGroup, orders: gob.NewEncoder(orders),
		terminal: openTerminal(), stderr: stdio[unix.Stderr], mark: mark, lastSent: map[syscall.Signal]time.Time{}, isOverSSH: isOverSSH,
	}
	defer f.terminal.close()
	defer f.terminal.reclaim(f.group)
	_ = f.orders.Encode(p) // fails only if the keeper is dead, which await reports

	if agent.ended != nil {
		go func() {
			<-agent.ended
			_ = orders.Close() // as if this process had died
		}()
	}

	exit, err := f.await(signals, children)
	f.eraseBar()
	if err == nil && exit.Exited() {
		return exit.ExitStatus(), nil
	}
	sweep()
	_ = os.RemoveAll(p.BuildDir)
	if err != nil {
		return 0, err
	}
	return 0, failf(signalStatus(exit.Signal()), "the job's keeper process was killed by %s", signalName(exit.Signal()))
}

func startKeeper(p *plan, stdio [3]*os.File, hub *os.File) (pid int, orders *os.File, err error) {
	files, err := inheritedDescriptors()
	if err != nil {
		return 0, nil, err
	}
	for number, f := range stdio {
		files.set(number, f.Fd())
	}
	if hub != nil {
		p.Agent.HubFD = files.add(hub.Fd())
	}
	if p.Screen.Mark != bar.NoMark {
		p.Screen.Mark = bar.Mark(files.add(uintptr(p.Screen.Mark)))
	}
	r, w, err := newPipe()
	if err != nil {
		return 0, nil, err
	}
	defer closeDescriptor(r)
	args := []string{keeperName, strconv.Itoa(files.add(uintptr(r)))}
	pid, err = syscall.ForkExec("/proc/self/exe", args, &syscall.ProcAttr{
		Env: os.Environ(), Files: files,
		// A stopped keeper must wake up to see that the front is gone.
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGCONT},
	})
	if err != nil {
		closeDescriptor(w)
		return 0, nil, err
	}
	return pid, os.NewFile(uintptr(w), "orders"), nil
}

// await serves the job until the keeper is gone, and returns how it went.
func (f *front) await(signals, children <-chan os.Signal) (unix.WaitStatus, error) {
	for {
		select {
		case sig := <-signals:
			f.forward(sig.(syscall.Signal))
		case <-children:
			var status unix.WaitStatus
			pid, err := unix.Wait4(f.keeper, &status, unix.WNOHANG|unix.WUNTRACED, nil)
			switch {
			case err != nil:
				return 0, os.NewSyscallError("wait4", err)
			case pid == 0:
			case status.Stopped():
				f.jobStopped(status.StopSignal())
			default:
				return status, nil
			}
		}
	}
}

func (f *front) forward(sig syscall.Signal) {
	if sig == unix.SIGTSTP && f.isOverSSH {
		_ = f.orders.Encode(sig)
		f.eraseBar()
		stopSelf(sig)
		_ = f.orders.Encode(unix.SIGCONT)
		return
	}
	if sig == unix.SIGTSTP {
		f.signalJob(sig)
		f.suspend(sig, false)
		return
	}
	if isInterrupt(sig) {
		if time.Since(f.lastSent[sig]) < repeatWindow {
			return
		}
		f.lastSent[sig] = time.Now()
		defer f.signalJob(unix.SIGCONT) // a stopped process cannot act on it
	}
	_ = f.orders.Encode(sig)
}

// jobStopped handles a signal that the terminal sent to the job's group.
func (f *front) jobStopped(sig syscall.Signal) {
	wantsTerminal := sig == unix.SIGTTIN || sig == unix.SIGTTOU
	switch {
	case sig == unix.SIGSTOP || f.terminal.foreground() < 0:
		// Whoever stopped the job will continue it.
	case wantsTerminal && (f.terminal.pass(f.group, f.keeper) || f.terminal.foreground() == f.keeper):
		f.signalJob(unix.SIGCONT)
	default:
		if wantsTerminal {
			time.Sleep(terminalRetry)
			if f.terminal.pass(f.group, f.keeper) {
				f.signalJob(unix.SIGCONT)
				return
			}
		}
		stopRestOfGroup(sig)
		f.suspend(sig, wantsTerminal)
	}
}

// suspend stops the front beside the job, and continues both together.
func (f *front) suspend(sig syscall.Signal, wantsTerminal bool) {
	wasLent := f.terminal.pass(f.keeper, f.group)
	f.eraseBar()
	stopSelf(sig)
	if wasLent || wantsTerminal {
		f.terminal.pass(f.group, f.keeper)
	}
	f.signalJob(unix.SIGCONT)
}

func (f *front) signalJob(sig syscall.Signal) { _ = unix.Kill(-f.keeper, sig) }
