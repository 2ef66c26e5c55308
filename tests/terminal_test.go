package tests

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hinshun/vt10x"
	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

// A terminal is a pseudo-terminal with a shell script on it, and the screen that a user would see.
type terminal struct {
	t      *testing.T
	master *os.File
	screen vt10x.Terminal
	closed chan struct{}

	mu    sync.Mutex
	bytes strings.Builder
}

func startOnTerminal(t *testing.T, shell *exec.Cmd, columns, rows int) *terminal {
	master := must.Get(os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0))
	t.Cleanup(func() { _ = master.Close() })
	must.Do(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	must.Do(unix.IoctlSetWinsize(int(master.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: uint16(rows), Col: uint16(columns)}))
	number := must.Get(unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN))
	tty := must.Get(os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|syscall.O_NOCTTY, 0))
	defer tty.Close()
	mark := testjob.NewMark()
	t.Cleanup(mark.Kill)
	shell.Env = append(shell.Env, string(mark), "TERM=xterm")
	shell.Stdin, shell.Stdout, shell.Stderr, shell.SysProcAttr = tty, tty, tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must.Do(shell.Start())
	term := &terminal{t: t, master: master, screen: vt10x.New(vt10x.WithSize(columns, rows)), closed: make(chan struct{})}
	go func() {
		defer close(term.closed)
		_, _ = io.Copy(term, master) // it ends with an error
		_ = shell.Wait()
	}()
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.bytes.Write(p)
	return term.screen.Write(p)
}

// received returns all that has been written to the terminal.
func (term *terminal) received() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.bytes.String()
}

var trailingBlanks = regexp.MustCompile(`(?m) +$`)

func (term *terminal) text() string {
	return strings.TrimRight(trailingBlanks.ReplaceAllString(term.screen.String(), ""), "\n")
}

func (term *terminal) press(keys string) { must.Get(term.master.WriteString(keys)) }

// await returns the screen, once some whole lines of it match the pattern.
func (term *terminal) await(pattern string) string {
	term.t.Helper()
	wanted := regexp.MustCompile(`(?m)^(` + pattern + `)$`)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if text := term.text(); wanted.MatchString(text) {
			return text
		} else if time.Now().After(deadline) {
			term.t.Fatalf("gave up waiting for `%s` on\n%s", pattern, text)
		}
	}
}

// wantAtEnd waits for the script, and checks all that it has left on the screen.
func (term *terminal) wantAtEnd(pattern string) string {
	term.t.Helper()
	select {
	case <-term.closed:
	case <-time.After(time.Minute):
		term.t.Fatalf("the script still runs:\n%s", term.text())
	}
	if !regexp.MustCompile(`^(` + pattern + `)$`).MatchString(term.text()) {
		term.t.Errorf("want `%s`, got\n%s", pattern, term.text())
	}
	return term.text()
}
