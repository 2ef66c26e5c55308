package testjob

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// deadline is only meant to catch a hang, on a machine that may be busy.
const deadline = 90 * time.Second

var launcherFlags = flag.String("launcher", "", "further flags of farside run, for every job")

// LauncherFlags returns what the -launcher flag adds to every job.
func LauncherFlags() []string { return strings.Fields(*launcherFlags) }

// OverHosts reports whether those flags split every job over virtual hosts.
func OverHosts() bool { return strings.Contains(*launcherFlags, "--virtual-hosts") }

// UnderChaos reports whether those flags put every job under chaos.
func UnderChaos() bool { return strings.Contains(*launcherFlags, "--chaos") }

var seedLine = regexp.MustCompile(`farside: the job ran with --chaos=\d+\n$`)

// Run runs program as n PEs, and waits for it as Job.Wait does.
func Run(t testing.TB, n int, program string, args ...string) Result {
	t.Helper()
	return Start(t, Command(t, n, program, args...)).Wait()
}

// Command returns the launcher's command that runs program as n PEs.
func Command(t testing.TB, n int, program string, args ...string) *exec.Cmd {
	t.Helper()
	return exec.Command(Build(t, launcherPackage), slices.Concat([]string{"run", "-n", strconv.Itoa(n)}, LauncherFlags(), []string{program}, args)...)
}

// A Job is a running command. It is killed at a deadline, or when the test ends.
type Job struct {
	t      testing.TB
	cmd    *exec.Cmd
	mark   string // in the environment of each of its processes
	ctx    context.Context
	pipe   *bufio.Reader
	stdout strings.Builder
	stderr strings.Builder
}

// Start starts cmd, which is from Command or else runs a program with no launcher.
func Start(t testing.TB, cmd *exec.Cmd) *Job {
	t.Helper()
	j := &Job{t: t, cmd: cmd, mark: "TESTJOB=" + rand.Text()}
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append(cmd.Environ(), j.mark), &j.stderr, deadline
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	j.ctx, j.pipe = ctx, bufio.NewReader(io.TeeReader(pipe, &j.stdout))
	context.AfterFunc(ctx, func() {
		_ = cmd.Process.Kill() // the launcher takes its PEs with it
		_ = pipe.Close()
	})
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait() // for a test that stopped before Job.Wait
	})
	return j
}

// ReadLine waits for the next line of standard output, and returns it without its newline.
func (j *Job) ReadLine() string {
	j.t.Helper()
	line, err := j.pipe.ReadString('\n')
	if err != nil {
		j.t.Fatalf("the job ended before a line that the test waits for\n%v", j.Wait())
	}
	return strings.TrimSuffix(line, "\n")
}

// Wait returns the job's result. The test fails if the job hangs or leaves a process behind.
func (j *Job) Wait() Result {
	j.t.Helper()
	_, _ = io.Copy(io.Discard, j.pipe) // fails only at the deadline
	if err := j.cmd.Wait(); j.cmd.ProcessState == nil {
		j.t.Fatal(err)
	}
	r := Result{j.stdout.String(), j.stderr.String(), j.cmd.ProcessState.ExitCode()}
	if UnderChaos() { // the tests of other things do not expect the seed
		r.Stderr = seedLine.ReplaceAllString(r.Stderr, "")
	}
	if j.ctx.Err() != nil {
		j.t.Fatalf("the job still ran after %v\n%v", deadline, r)
	}
	for _, pid := range j.processes() {
		j.t.Errorf("process %d outlived its job", pid)
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	return r
}

func (j *Job) processes() (pids []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
	for _, folder := range folders {
		// Those that cannot be read are gone, or not ours.
		if environ, _ := os.ReadFile(folder + "/environ"); bytes.Contains(environ, []byte(j.mark)) {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			pids = append(pids, pid)
		}
	}
	return pids
}

// A Result is what a job wrote, and its exit status.
type Result struct {
	Stdout, Stderr string
	Status         int
}

func (r Result) String() string {
	return "status " + strconv.Itoa(r.Status) + "\nstdout:\n" + r.Stdout + "stderr:\n" + r.Stderr
}

// Output returns Stdout. The test stops unless the job succeeded with nothing on Stderr.
func (r Result) Output(t testing.TB) string {
	t.Helper()
	if r.Status != 0 || r.Stderr != "" {
		t.Fatalf("want success, got %v", r)
	}
	return r.Stdout
}

// WantFailure checks that the job failed, and that Stderr is one line that pattern matches in full.
func (r Result) WantFailure(t testing.TB, pattern string) {
	t.Helper()
	if r.Status == 0 || strings.Count(r.Stderr, "\n") != 1 || !regexp.MustCompile(`^(?:`+pattern+`)\n$`).MatchString(r.Stderr) {
		t.Errorf("want a failure with the one line `%s`, got %v", pattern, r)
	}
}
