package debugging_test

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

// A stuckJob is one whose PEs have each printed their rank and pid.
type stuckJob struct {
	t        *testing.T
	launcher *os.Process
	pids     map[int]int
	lines    *bufio.Scanner
}

func startStuck(t *testing.T, size int, flags string, program ...string) stuckJob {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := testjob.Command(t, size, append(strings.Fields(flags), program...)...)
	cmd.Stdout, cmd.Stderr = w, w
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _, _ = cmd.Process.Kill(), cmd.Wait(), r.Close(), w.Close() })
	if err := r.SetReadDeadline(time.Now().Add(30 * time.Second)); err != nil {
		t.Fatal(err)
	}
	j := stuckJob{t, cmd.Process, map[int]int{}, bufio.NewScanner(r)}
	for range size {
		var rank, pid int
		j.lines.Scan()
		if _, err := fmt.Sscan(j.lines.Text(), &rank, &pid); err != nil {
			t.Fatalf("%q: %v", j.lines.Text(), err)
		}
		j.pids[rank] = pid
	}
	return j
}

var lineNumber = regexp.MustCompile(`\.go:\d+`)

// awaitReport asks for reports until one has the wanted lines, in any order. The PEs may need time to get stuck.
func (j stuckJob) awaitReport(want ...string) {
	j.t.Helper()
	const heading = "farside: on SIGQUIT, the job goes on"
	var last, current string
	for j.lines.Err() == nil {
		if err := j.launcher.Signal(syscall.SIGQUIT); err != nil {
			j.t.Fatal(err)
		}
		for j.lines.Scan() && j.lines.Text() != heading {
			current += lineNumber.ReplaceAllString(j.lines.Text(), ".go:N") + "\n"
		}
		last, current = current, "" // a report is whole once the next has begun
		complete := true
		for _, line := range want {
			complete = complete && strings.Contains(last, "  "+line+"\n")
		}
		if complete {
			return
		}
	}
	j.t.Fatalf("want a report with\n  %s\ngot\n%s", strings.Join(want, "\n  "), last)
}

func (j stuckJob) stop(rank int) {
	if err := syscall.Kill(j.pids[rank], syscall.SIGSTOP); err != nil {
		j.t.Fatal(err)
	}
}

func eachPlacement(t *testing.T, test func(t *testing.T, flags string)) {
	for _, flags := range []string{"--virtual-hosts=1", "--virtual-hosts=2 --chaos=1"} {
		t.Run(flags, func(t *testing.T) { t.Parallel(); test(t, flags) })
	}
}

func TestReportOfGoPEs(t *testing.T) {
	t.Parallel()
	eachPlacement(t, func(t *testing.T, flags string) {
		j := startStuck(t, 8, flags, testjob.Build(t, "./stuck"))
		j.awaitReport(
			"PE 0: waiting in WaitUntil (main.go:N) for element 1 to be > 0; it is -1",
			"PE 0: waiting in WaitUntilAll (main.go:N) for element 1 to be == 5; it is -1 (and 1 more unmet)",
			"PEs 1, 3: waiting in Sync (main.go:N) for PEs 5, 7 to arrive",
			"PE 2: waiting in Lock (main.go:N) for a lock that PE 7 holds",
			"PE 4: polling with Test (main.go:N) for element 0 to be != 5; it is 5",
			"PE 5: polling with TryLock (main.go:N) for a lock that PE 7 holds",
			"PE 6: waiting in Barrier (main.go:N) for PEs 0-5, 7 to arrive",
			"PE 7: running, in no call that waits",
		)
		j.stop(2)
		j.stop(4)
		j.stop(7)
		j.awaitReport(
			"PE 2: stopped, waiting in Lock (main.go:N) for a lock that PE 7 holds",
			"PE 4: stopped, last seen polling with Test (main.go:N) for element 0 to be != 5; it is 5",
			"PE 7: stopped, in no call that waits",
		)
	})
}

func TestReportOfCPEs(t *testing.T) {
	t.Parallel()
	program := compileCases(t)
	eachPlacement(t, func(t *testing.T, flags string) {
		startStuck(t, 6, flags, program, "stuck").awaitReport(
			"PE 0: waiting in shmem_long_wait_until for the value to be >= 7; it is 0",
			"PE 1: waiting in shmem_barrier_all for PEs 0, 2-5 to arrive",
			"PE 2: waiting in shmem_set_lock for a lock that PE 5 holds",
			"PE 3: polling with shmem_int_test_all for element 1 to be == 5; it is -1 (and 1 more unmet)",
			"PE 4: polling with shmem_test_lock for a lock that PE 5 holds",
			"PE 5: running, in no call that waits",
		)
	})
}

func TestReportBeforeInit(t *testing.T) {
	t.Parallel()
	const script = `echo $FARSIDE_PE $$; case $FARSIDE_PE in 0) exec "$0";; *) exec sleep 600;; esac`
	j := startStuck(t, 4, "", "sh", "-c", script, testjob.Build(t, "./stuck"))
	j.stop(3)
	j.awaitReport("PE 0: waiting in Init (main.go:N) for PEs 1-3 to arrive", "PEs 1-2: running, not yet in init", "PE 3: stopped, not yet in init")
	startStuck(t, 2, "", "sh", "-c", `echo $FARSIDE_PE $$; [ $FARSIDE_PE = 0 ] || exec sleep 600`).
		awaitReport("PE 0: exited with status 0 before init")
}

func TestTimeoutEndsAStoppedJob(t *testing.T) {
	t.Parallel()
	r := testjob.Run(t, 2, "--timeout=300ms", "sh", "-c", "kill -STOP $$")
	if r.Status != 124 || !strings.HasPrefix(r.Stderr, "farside: the job has run past its timeout of 300ms\n  PE") {
		t.Errorf("got %v", r)
	}
}
