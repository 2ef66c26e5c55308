package launch_test

import (
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

const (
	ctrlC = "\x03"
	ctrlZ = "\x1a"
)

// startOnTerminal starts the launcher on a new terminal, whose screen becomes
// l.stdout, and returns a function that types on it.
func (l *launcher) startOnTerminal() (press func(keys string)) {
	l.t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must.Do(err)
	l.t.Cleanup(func() { _ = master.Close() })
	must.Do(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	must.Do(err)
	tty, err := os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|syscall.O_NOCTTY, 0)
	must.Do(err)
	l.Stdin, l.Stdout, l.Stderr = tty, tty, tty
	l.SysProcAttr.Setctty = true
	l.start()
	must.Do(tty.Close())
	go func() { _, _ = io.Copy(&l.stdout, master) }()
	return func(keys string) {
		_, err := master.WriteString(keys)
		must.Do(err)
	}
}

func TestPromptOnTerminal(t *testing.T) {
	t.Parallel()
	cfg := script(3, `[ $FARSIDE_PE = 0 ] || exit 0; printf "name? "; read name; echo "hello $name"`)
	l := newLauncher(t, cfg).under(`"$@"; read more; echo "shell read $more"`)
	press := l.startOnTerminal()
	l.awaitOutput("name? ", 1)
	press("Ada\nagain\n")
	l.awaitOutput("hello Ada", 1)
	l.awaitOutput("shell read again", 1)
	l.finish(0, "")
}

func TestPromptDoesNotHideOtherPEs(t *testing.T) {
	t.Parallel()
	gate := t.TempDir() + "/gate"
	must.Do(unix.Mkfifo(gate, 0o600))
	l := newLauncher(t, script(2, `if [ $FARSIDE_PE = 0 ]; then printf "? "; read go; else cat `+gate+`; fi`))
	press := l.startOnTerminal()
	l.awaitOutput("? ", 1)
	must.Do(os.WriteFile(gate, []byte("news\n"), 0))
	l.awaitOutput("? \r\nnews\r\n", 1)
	press("\n")
	l.finish(0, "")
}

// withTerminalRead makes PE 0 read a line first, which moves the job to the foreground.
func withTerminalRead(cfg launch.Config) launch.Config {
	cfg.Args = append([]string{"-c", `read line; exec "$0" "$@"`, cfg.Program}, cfg.Args...)
	cfg.Program = "sh"
	return cfg
}

func TestCtrlC(t *testing.T) {
	t.Parallel()
	for _, cfg := range []launch.Config{role(3, "count"), withTerminalRead(role(3, "count"))} {
		l := newLauncher(t, cfg)
		press := l.startOnTerminal()
		press("\n")
		l.awaitOutput("ready", 1)
		press(ctrlC)
		l.awaitOutput(handled(syscall.SIGINT), 3)
		l.finish(0, "")
	}
}

func TestSecondCtrlCKills(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, withTerminalRead(role(2, "stubborn")))
	press := l.startOnTerminal()
	press("\n")
	l.awaitOutput("ready", 1)
	press(ctrlC)
	l.awaitOutput("caught", 2)
	// Signals merge until the keeper has run, so press at a person's pace.
	var pressed time.Time
	l.await("the job to go", func() bool {
		left := len(l.mark.Processes())
		if left == 4 && time.Since(pressed) > time.Second {
			press(ctrlC)
			pressed = time.Now()
		}
		return left < 4
	})
	l.finish(130, "")
}

func (l *launcher) countStopped() (n int) {
	for _, pid := range l.mark.Processes() {
		if isStopped(pid) {
			n++
		}
	}
	return n
}

func TestCtrlZ(t *testing.T) {
	t.Parallel()
	for _, cfg := range []launch.Config{role(2, "count"), withTerminalRead(role(2, "count"))} {
		l := newLauncher(t, cfg).under(`set -m; "$@"; echo "stopped by $?"; until [ "$word" = resume ]; do read word; done; fg`)
		press := l.startOnTerminal()
		press("\n")
		l.awaitOutput("ready", 1)
		press(ctrlZ)
		l.awaitOutput("stopped by 148", 1)
		l.await("the front, the keeper and the PEs to stop", func() bool { return l.countStopped() == 4 })
		press("resume\n")
		l.await("them to continue", func() bool { return l.countStopped() == 0 })
		press(ctrlC)
		l.awaitOutput(handled(syscall.SIGINT), 2)
		l.finish(0, "")
	}
}

func TestBackgroundJobWaitsForTerminal(t *testing.T) {
	t.Parallel()
	cfg := script(2, `[ $FARSIDE_PE = 0 ] || exit 0; read word; echo "PE read $word"`)
	l := newLauncher(t, cfg).under(`set -m; "$@" & echo "$!."; read word; echo "shell read $word"; fg`)
	press := l.startOnTerminal()
	l.awaitOutput(".", 1)
	pid, _, _ := strings.Cut(l.stdout.String(), ".")
	front, err := strconv.Atoi(pid)
	must.Do(err)
	l.await("the launcher to stop", func() bool { return isStopped(front) })
	press("one\ntwo\n")
	l.awaitOutput("shell read one", 1)
	l.awaitOutput("PE read two", 1)
	l.finish(0, "")
}

func TestDebugger(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "gdb")
	options := []string{"-q", "-nx", "-iex", "set style enabled off", "-iex", "set debuginfod enabled off"}
	batch := launch.Config{PEs: 2, Program: "gdb", Args: append(options, "-batch", "-ex", "run", "--args", "echo", "inferior")}
	l := newLauncher(t, batch)
	l.startOnTerminal()
	l.awaitOutput("exited normally", 2)
	l.finish(0, "")

	l = newLauncher(t, launch.Config{PEs: 1, Program: "gdb", Args: append(options, "--args", "sh", "-c", "echo running; read line")})
	press := l.startOnTerminal()
	for i, keys := range []string{ctrlC, ctrlC, "run\n"} {
		l.awaitOutput("(gdb) ", i+1)
		press(keys)
	}
	l.awaitOutput("running\r\n", 1)
	press(ctrlC)
	l.awaitOutput("received signal SIGINT", 1)
	l.awaitOutput("(gdb) ", 4)
	press("quit\ny\n")
	l.finish(0, "")
}
