package tests

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

// A joinedJob has three nodes on this host.
type joinedJob struct {
	t       *testing.T
	address string
}

func newJoinedJob(t *testing.T) joinedJob {
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	must.Do(listener.Close())
	// No outgoing connection takes a port at another address than the first.
	return joinedJob{t, fmt.Sprintf("127.0.%d.3:%d", os.Getpid()%256, listener.Addr().(*net.TCPAddr).Port)}
}

func (j joinedJob) command(node int, line ...string) *exec.Cmd {
	flags := []string{"run", "--join", j.address, "--nodes", "3", "--node", strconv.Itoa(node), "-n", "2"}
	cmd := exec.Command(testjob.Launcher(j.t), slices.Concat(flags, line)...)
	cmd.Env = append(os.Environ(), "FARSIDE_SECRET=0123456789abcdef")
	return cmd
}

func (j joinedJob) run(line ...string) (results []testjob.Result) {
	var jobs []*testjob.Job
	for node := range 3 {
		jobs = append(jobs, testjob.Start(j.t, j.command(node, line...)))
	}
	for _, job := range jobs {
		results = append(results, job.Wait())
	}
	return results
}

func TestJoinedJobEndsAsOnOneHost(t *testing.T) {
	t.Parallel()
	program := clusterProgram(t)
	for node, r := range newJoinedJob(t).run("--chaos", program, "again") {
		want := fmt.Sprintf(`^(\d of 6 on \S+ with \[%d %d\]\n){2}$`, 2*node, 2*node+1)
		if !regexp.MustCompile(want).MatchString(r.Output(t)) {
			t.Errorf("node %d: want `%s`, got %v", node, want, r)
		}
	}
	for _, c := range []struct {
		line   []string
		status int
		stderr string
	}{
		{[]string{program, "exit", "0"}, 0, ``},
		{[]string{program, "exit", "7"}, 7, ``},
		{[]string{"--restarts", "1", program, "misuse"}, 1, `shmem: PE 5: Put: range .*\n`},
		{[]string{program, "fail"}, 1, `shmem: PE 5: the input is bad\n`},
		{[]string{"sh", "-c", `[ $FARSIDE_PE = 3 ] || exec "$0" report`, program}, 1, `shmem: PE \d: Init: PE 3 exited without making this call \(main.go:\d+\)\n`},
		{[]string{"-x", "FARSIDE_NETWORK=none9", program, "report"}, 1, `shmem: PE \d: .*FARSIDE_NETWORK="none9" matches none.*\n`},
	} {
		for node, r := range newJoinedJob(t).run(c.line...) {
			if r.Status != c.status || !regexp.MustCompile(`^`+c.stderr+`$`).MatchString(r.Stderr) {
				t.Errorf("%q on node %d: want status %d and `%s`, got %v", c.line, node, c.status, c.stderr, r)
			}
		}
	}
}

func TestJoinedJobSaysWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	var waits sync.WaitGroup // side by side, so that the test lasts as long as one
	waits.Go(func() {
		for _, r := range newJoinedJob(t).run(clusterProgram(t), "late", "timer") {
			if r.Status != 0 || strings.Count(r.Stderr, "every PE has been blocked") != 1 || !strings.Contains(r.Stderr, "PEs 0-4: waiting in Barrier") {
				t.Errorf("want success and one report, got %v", r)
			}
		}
	})
	for late, pattern := range []string{`node 0 at \S+: connection refused`, `node 1 of 3 to join`} {
		waits.Go(func() {
			j := newJoinedJob(t)
			var jobs []*testjob.Job
			for _, node := range slices.Delete([]int{0, 1, 2}, late, late+1) {
				cmd := j.command(node, "true")
				cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `exec "$@" 2>&1`, "sh"}, cmd.Args...)
				jobs = append(jobs, testjob.Start(t, cmd))
			}
			for _, job := range jobs {
				if line := job.ReadLine(); !regexp.MustCompile(`^farside: (after 20s, )?the job still waits for ` + pattern + `$`).MatchString(line) {
					t.Errorf("want `%s`, got %q", pattern, line)
				}
			}
			wantSuccess(t, append(jobs, testjob.Start(t, j.command(late, "true")))...)
		})
	}
	waits.Wait()
}

func TestPEThatOutlivesAnInterruptLearnsOfOtherHostsExits(t *testing.T) {
	t.Parallel()
	j := newJoinedJob(t)
	jobs := []*testjob.Job{testjob.Start(t, j.command(0, "sh", "-c", `trap "" INT; exec "$0" hold`, clusterProgram(t)))}
	for node := 1; node < 3; node++ {
		jobs = append(jobs, testjob.Start(t, j.command(node, clusterProgram(t), "hold")))
	}
	for _, job := range jobs {
		job.ReadLine()
		job.ReadLine()
	}
	must.Do(jobs[0].Cmd.Process.Signal(os.Interrupt))
	for _, job := range jobs {
		if r := job.Wait(); r.Status != 130 || !strings.Contains(r.Stderr, "exited without") {
			t.Errorf("want status 130 and the PE that has gone, got %v", r)
		}
	}
}

func TestTaskOfATorchJobDoesNotRunAlone(t *testing.T) {
	t.Parallel()
	command := func(line ...string) *exec.Cmd {
		return exec.Command("env", append([]string{"WORLD_SIZE=3", "RANK=0"}, line...)...)
	}
	testjob.Exec(t, command(clusterProgram(t), "report")).WantFailure(t, `shmem: .*this is task 0 of WORLD_SIZE=3, .*farside run --join .*`)
	if got := testjob.Exec(t, command(testjob.Launcher(t), "run", "-n", "1", clusterProgram(t), "parent")).Output(t); !strings.HasPrefix(got, "0 of 1 ") {
		t.Errorf("a PE's child printed %q", got)
	}
}
