//go:build cluster

package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

var threeHosts = layout{"three hosts", []string{"alpha", "beta", "gamma"}, 2, false}

// withNoMPI returns farside run for a user who has only ssh and Go.
func withNoMPI(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	tools := t.TempDir()
	for _, name := range []string{"ssh", "go", "gcc", "as", "ld"} {
		if path, err := exec.LookPath(name); err == nil {
			_ = os.Symlink(path, filepath.Join(tools, name))
		}
	}
	cmd := exec.Command(testjob.Launcher(t), append([]string{"run"}, args...)...)
	cmd.Env = append(os.Environ(), "PATH="+tools)
	return cmd
}

// joinedAt returns the command of each of a layout's hosts.
func joinedAt(t *testing.T, port int, where layout, args ...string) (nodes []*exec.Cmd) {
	t.Helper()
	for i, host := range where.hosts {
		nodes = append(nodes, exec.Command("nsenter", slices.Concat([]string{
			"--net=/run/netns/" + host, "--uts=/run/uts/" + host, "env", "PATH=", "FARSIDE_SECRET=0123456789abcdef", "JOB_COMPLETION_INDEX=" + strconv.Itoa(i),
			testjob.Launcher(t), "run", "--join", fmt.Sprintf("%s:%d", where.hosts[0], port), "--nodes", strconv.Itoa(len(where.hosts)), "-n", strconv.Itoa(where.each),
		}, args)...))
	}
	return nodes
}

func startAll(t *testing.T, commands []*exec.Cmd) (jobs []*testjob.Job) {
	t.Helper()
	for _, cmd := range commands {
		jobs = append(jobs, start(t, cmd))
	}
	return jobs
}

func TestWordCountWithNoMPI(t *testing.T) {
	t.Parallel()
	wordcount := testjob.Build(t, module+"/examples/wordcount")
	text := testjob.WriteFile("/run/words.txt", strings.Repeat("one two two\nthree three three\n", 50_000))
	want := testjob.Run(t, 1, wordcount, text).Output(t)
	if got := start(t, withNoMPI(t, "-H", "alpha:2,bare-beta:2,bare-gamma:2", wordcount, text)).Wait().Output(t); got != want {
		t.Errorf("over ssh: got %q, want %q", got, want)
	}
	var got string
	for _, node := range startAll(t, joinedAt(t, 7001, threeHosts, wordcount, text)) {
		got += node.Wait().Output(t)
	}
	if got != want || !strings.Contains(want, "150000") {
		t.Errorf("by address: got %q, want %q", got, want)
	}
}

func TestJobsOverSSH(t *testing.T) {
	t.Parallel()
	run := func(t *testing.T, args ...string) testjob.Result { return start(t, withNoMPI(t, args...)).Wait() }
	testjob.Parallel(t, "source, built and copied", func(t *testing.T) {
		goProgram(t) // fills the build cache
		inTurn := layout{hosts: threeHosts.hosts, each: 2, cyclic: true}
		wantLines(t, run(t, "-H", "alpha:2,bare-beta:2,bare-gamma:2", "--map-by", "node", "./program", "report").Output(t), inTurn.reports(""))
	})
	testjob.Parallel(t, "C", func(t *testing.T) {
		wantLines(t, run(t, "-H", "alpha:64,beta:64", "--map-by", "ppr:2:node", cProgram(t), "init", "report", "finalize").Output(t), block.reports(""))
	})
	testjob.Parallel(t, "arguments and variables", func(t *testing.T) {
		args := []string{"a  b", "", "$HOME", "`id`", `'"\`, "*", "; exit 1", ":", "two\nlines", "-n", "\xff"}
		cmd := withNoMPI(t, append([]string{"-H", "bare-beta", "-x", "GIVEN=$x y", "/bin/sh", "-c", `printf "<%s>" "$GIVEN" "$KEPT" "$@"`, "sh"}, args...)...)
		cmd.Env = append(cmd.Env, "KEPT=a\nb")
		if got, want := start(t, cmd).Wait().Output(t), "<$x y><a\nb><"+strings.Join(args, "><")+">"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
	testjob.Parallel(t, "one trace", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "trace.json")
		run(t, "-H", "bare-beta:2,bare-gamma", "--trace", file, goProgram(t), "report").Output(t)
		testjob.Do(t, testjob.Launcher(t), "report", file)
		if text, _ := os.ReadFile(file); !strings.Contains(string(text), `"PE 2"`) || !strings.Contains(string(text), `"complete":true,"missed":0,"pes":3`) {
			t.Errorf("the trace lacks a host:\n%.2000s", text)
		}
	})
	testjob.Parallel(t, "one line for each mistake", func(t *testing.T) {
		script := testjob.WriteFile(filepath.Join("/tmp", fmt.Sprint("script-", time.Now().UnixNano())), "#!/bin/sh\n")
		defer os.Remove(script)
		testjob.Do(t, "chmod", "+x", script)
		run(t, "-H", "beta,locked-beta", goProgram(t), "hold").WantFailure(t, `farside: cannot log in to locked-beta: .*Permission denied.*`)
		run(t, "-H", "beta,203.0.114.1", goProgram(t), "hold").WantFailure(t, `farside: cannot log in to 203.0.114.1: .*unreachable`)
		run(t, "-H", "alpha,bare-beta", script).WantFailure(t, `farside: cannot run ".*": only Go programs are copied, and .* is missing \(on bare-beta\)`)
	})
}

// This test runs alone, as it looks at all files and processes.
func TestEndedSSHLauncherLeavesNothing(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		j := awaitHold(t, withNoMPI(t, "-H", "alpha:2,bare-beta:2,bare-gamma:2", goProgram(t), "hold"), threeHosts)
		leftovers := func() []string {
			files, _ := filepath.Glob("/run/ssh/tmp-*/*")
			processes, _ := exec.Command("pgrep", "-af", "farside-(agent|keeper)").Output()
			return append(files, strings.Fields(string(processes))...)
		}
		if len(leftovers()) == 0 {
			t.Error("the test does not see the running job")
		}
		if err := j.Cmd.Process.Signal(sig); err != nil {
			t.Fatal(err)
		}
		deadline := time.Now().Add(10 * time.Second)
		j.awaitDeath(deadline)
		for len(leftovers()) > 0 && time.Now().Before(deadline) {
			time.Sleep(10 * time.Millisecond)
		}
		if r := j.Wait(); r.Stderr != "" || len(leftovers()) > 0 {
			t.Errorf("after %v, these are left: %v\n%v", sig, leftovers(), r)
		}
	}
}

// holdForACut starts jobs for TestCutLinkEndsTheJob, which cuts gamma off, and beta from eth1. It returns the check of their ends.
func holdForACut(t *testing.T) func(deadline time.Time) {
	t.Helper()
	cutOff := layout{hosts: []string{"alpha", "gamma"}, each: 1}
	overSSH := awaitHold(t, withNoMPI(t, "-H", "alpha,bare-gamma", goProgram(t), "hold"), cutOff)
	// These PEs have no link of their own to lose.
	joined := startAll(t, joinedAt(t, 7002, cutOff, "/bin/sh", "-c", "echo started; exec /bin/sleep 100"))
	const switchNetwork = `[ $FARSIDE_RESTART = 0 ] && FARSIDE_NETWORK=eth1 exec "$0" hold; FARSIDE_NETWORK=eth0 exec "$0" report`
	restarted := awaitHold(t, withNoMPI(t, "-H", "alpha,beta", "--restarts", "1", "/bin/sh", "-c", switchNetwork, goProgram(t)), pair)
	for _, node := range joined {
		node.ReadLine()
	}
	return func(deadline time.Time) {
		overSSH.awaitDeath(deadline)
		wantFailure(t, overSSH.Wait(), `lost .*gamma`)
		wantFailure(t, joined[0].Wait(), `^farside: lost node 1 \(gamma\): connection timed out\n$`)
		wantFailure(t, joined[1].Wait(), `^farside: lost node 0: .*\n$`)
		if r := restarted.Wait(); r.Status != 0 || !strings.Contains(r.Stderr, "restart 1 of 1") || !strings.Contains(r.Stdout, "1 of 2 on beta") {
			t.Errorf("want a second run that succeeds, got %v", r)
		}
	}
}
