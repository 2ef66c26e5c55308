package launch

import (
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/goruntime"
)

// interrupts are the signals that ask a job to end.
var interrupts = []syscall.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP}

func isInterrupt(sig syscall.Signal) bool { return slices.Contains(interrupts, sig) }

func signalStatus(sig syscall.Signal) int { return 128 + int(sig) }

func signalName(sig syscall.Signal) string {
	if name := unix.SignalName(sig); name != "" {
		return name
	}
	return sig.String()
}

// notifyInterrupts returns a channel of the interrupts this process receives, and of SIGQUIT, which asks for a report.
func notifyInterrupts() chan os.Signal {
	received := make(chan os.Signal, 16)
	signal.Notify(received, unix.SIGQUIT)
	for _, sig := range interrupts {
		if sig != unix.SIGHUP || !signal.Ignored(sig) { // nohup holds for the whole job
			signal.Notify(received, sig)
		}
	}
	return received
}

func notifyChildren() chan os.Signal {
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, unix.SIGCHLD)
	return changed
}

// stopSelf stops this process with a job control signal, and returns once it is
// continued. Unlike SIGSTOP, these do nothing where no shell could continue it.
func stopSelf(sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	previous := goruntime.SwapAction(sig, &goruntime.DefaultAction)
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig)
	goruntime.SwapAction(sig, &previous)
}

// stopRestOfGroup sends sig to the other members of this process's group.
func stopRestOfGroup(sig syscall.Signal) {
	previous := goruntime.SwapAction(sig, &goruntime.IgnoreAction)
	_ = unix.Kill(0, sig)
	// If the main thread had it blocked just then, the signal was queued all the
	// same. Ignoring it anew discards it.
	goruntime.SwapAction(sig, &goruntime.IgnoreAction)
	goruntime.SwapAction(sig, &previous)
}
