package launch_test

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/launch"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

const patience = time.Minute

func role(n int, args ...string) launch.Config {
	self, err := os.Executable()
	must.Do(err)
	return launch.Config{PEs: n, Program: self, Args: append([]string{"pe"}, args...)}
}

func script(n int, text string) launch.Config {
	return launch.Config{PEs: n, Program: "sh", Args: []string{"-c", text}}
}

// A transcript collects output while a test reads it.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// A launcher is a process that calls launch.Run, in a session of its own.
type launcher struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr transcript
	mark           testjob.Mark
	tempDir        string
}

func newLauncher(t *testing.T, cfg launch.Config) *launcher {
	t.Helper()
	encoded, err := json.Marshal(cfg)
	must.Do(err)
	l := &launcher{t: t, mark: testjob.NewMark(), tempDir: t.TempDir()}
	l.Cmd = exec.Command(role(1).Program, "launcher", string(encoded))
	l.Env = append(os.Environ(), string(l.mark), "TMPDIR="+l.tempDir, "GORACE=atexit_sleep_ms=0")
	l.Stdout, l.Stderr = &l.stdout, &l.stderr
	l.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	t.Cleanup(l.mark.Kill)
	return l
}

// under makes the launcher the arguments of a shell script.
func (l *launcher) under(text string) *launcher {
	l.Path, l.Args = "/bin/sh", append([]string{"sh", "-c", text, "sh"}, l.Args...)
	return l
}

func (l *launcher) start() *launcher {
	l.t.Helper()
	if err := l.Start(); err != nil {
		l.t.Fatal(err)
	}
	return l
}

func start(t *testing.T, cfg launch.Config) *launcher {
	t.Helper()
	return newLauncher(t, cfg).start()
}

func (l *launcher) await(what string, done func() bool) {
	l.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.t.Fatalf("gave up waiting for %s\nstdout: %.500q\nstderr: %.500q", what, &l.stdout, &l.stderr)
		}
	}
}

func (l *launcher) awaitOutput(text string, times int) {
	l.t.Helper()
	l.await(strconv.Quote(text), func() bool { return strings.Count(l.stdout.String(), text) >= times })
}

func (l *launcher) signal(sig syscall.Signal) { must.Do(l.Process.Signal(sig)) }

func (l *launcher) signalGroup(sig syscall.Signal) { must.Do(syscall.Kill(-l.Process.Pid, sig)) }

// finish waits for the launcher, and checks its status, its stderr and that
// nothing is left. The status of a launcher that was killed is -1.
func (l *launcher) finish(status int, stderr string) (stdout string) {
	l.t.Helper()
	done := make(chan error, 1)
	go func() { done <- l.Wait() }()
	l.await("the launcher's exit", func() bool { return len(done) > 0 })
	err := <-done
	if l.ProcessState == nil {
		l.t.Fatal(err)
	}
	if got := l.ProcessState.ExitCode(); got != status {
		l.t.Errorf("got %v, want status %d; stdout is %.500q", l.ProcessState, status, &l.stdout)
	}
	if got := l.stderr.String(); got != stderr && stderr != anyText {
		l.t.Errorf("stderr is %.500q, want %q", got, stderr)
	}
	if status == -1 {
		l.await("the keeper's exit", func() bool { return len(l.mark.Processes()) == 0 })
	}
	if left := l.mark.Processes(); len(left) > 0 {
		l.t.Errorf("processes left: %v", left)
	}
	if left, _ := os.ReadDir(l.tempDir); len(left) > 0 {
		l.t.Errorf("files left: %v", left)
	}
	return l.stdout.String()
}

const anyText = "(any text)"

// startWithPipe starts the launcher with a stdout that the test must read itself.
func (l *launcher) startWithPipe() io.ReadCloser {
	r, w, err := os.Pipe()
	must.Do(err)
	must.Do(r.SetReadDeadline(time.Now().Add(patience)))
	l.t.Cleanup(func() { _ = r.Close() })
	l.Stdout = w
	l.start()
	must.Do(w.Close())
	return r
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %.500q (%d bytes), want %.500q (%d bytes)", got, len(got), want, len(want))
	}
}

func writeFiles(t *testing.T, files map[string]string) (folder string) {
	t.Helper()
	folder = t.TempDir()
	for name, text := range files {
		testjob.WriteFile(filepath.Join(folder, name), text)
	}
	return folder
}
