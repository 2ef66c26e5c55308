package testjob

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"os/exec"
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

// UnderCheck reports whether those flags have every job checked for races. Compile then builds with --check too.
func UnderCheck() bool { return slices.Contains(LauncherFlags(), "--check") }

// The tests of other things do not expect these.
var (
	seedLine      = regexp.MustCompile(`farside: the job ran with --chaos=\d+\n$`)
	uncheckedLine = regexp.MustCompile(`^shmem: .*; this run is not checked\n`)
	// Open MPI's mpirun prints this when its ssh has started before it could set that process's group, which the child has done itself.
	mpirunRaceLine = regexp.MustCompile(`(?m)^\[.*\] plm:rsh: Warning: setpgid\(.*\n`)
)

// Run runs n PEs as Command does, and waits for them as Job.Wait does.
func Run(t testing.TB, n int, line ...string) Result {
	t.Helper()
	return Exec(t, Command(t, n, line...))
}

// Exec runs any command, and waits for it as Job.Wait does.
func Exec(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	return Start(t, cmd).Wait()
}

// Command returns the launcher's command that runs n PEs. The line is the launcher's flags, if any, and then the program with its arguments.
func Command(t testing.TB, n int, line ...string) *exec.Cmd {
	t.Helper()
	return exec.Command(Launcher(t), slices.Concat([]string{"run", "-n", strconv.Itoa(n)}, LauncherFlags(), line)...)
}

// A Job is a running command. It is killed at a deadline, or when the test ends.
type Job struct {
	Cmd *exec.Cmd
	// Grace is how long its processes may outlive the command, as they do under other launchers.
	Grace time.Duration

	t      testing.TB
	mark   Mark
	ctx    context.Context
	pipe   *bufio.Reader
	stdout strings.Builder
	stderr strings.Builder
}

// Start starts cmd, which is from Command or else runs a program with no launcher.
func Start(t testing.TB, cmd *exec.Cmd) *Job {
	t.Helper()
	j := &Job{t: t, Cmd: cmd, mark: NewMark()}
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append(cmd.Environ(), string(j.mark)), &j.stderr, deadline
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	j.ctx, j.pipe = ctx, bufio.NewReader(io.TeeReader(pipe, &j.stdout))
	kill := func() {
		j.mark.Kill()
		_ = cmd.Process.Kill() // it may have dropped the mark
		_ = pipe.Close()
	}
	disarm := context.AfterFunc(ctx, kill)
	t.Cleanup(func() {
		disarm()
		cancel()
		if cmd.ProcessState == nil { // the test stopped before Job.Wait
			kill()
			_ = cmd.Wait()
		}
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

// ReadPIDs waits until each of n PEs has printed "PE r is process p", and returns the pids by rank.
func (j *Job) ReadPIDs(n int) []int {
	j.t.Helper()
	pids := make([]int, n)
	for range pids {
		var rank, pid int
		line := j.ReadLine()
		if _, err := fmt.Sscanf(line, "PE %d is process %d", &rank, &pid); err != nil {
			j.t.Fatalf("%q: %v", line, err)
		}
		pids[rank] = pid
	}
	return pids
}

// Wait returns the job's result. The test fails if the job hangs or leaves a process behind.
func (j *Job) Wait() Result {
	j.t.Helper()
	_, _ = io.Copy(io.Discard, j.pipe) // fails only at the deadline
	err := j.Cmd.Wait()
	if j.Cmd.ProcessState == nil {
		j.t.Fatal(err)
	}
	r := Result{j.stdout.String(), mpirunRaceLine.ReplaceAllString(j.stderr.String(), ""), j.Cmd.ProcessState.ExitCode()}
	if UnderChaos() {
		r.Stderr = seedLine.ReplaceAllString(r.Stderr, "")
	}
	if UnderCheck() {
		r.Stderr = uncheckedLine.ReplaceAllString(r.Stderr, "")
	}
	if j.ctx.Err() != nil {
		j.t.Fatalf("the job still ran after %v\n%v", deadline, r)
	}
	gone := time.Now().Add(j.Grace)
	for _, pid := range j.mark.Processes() {
		if j.Grace == 0 || !ExitsBy(pid, gone) {
			j.t.Errorf("process %d outlived its job", pid)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	return r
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
