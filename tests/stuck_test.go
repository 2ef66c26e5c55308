package tests

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

const stuckHeading = "farside: every PE has been blocked or finished for 10s; the job goes on\n"

var lineNumber = regexp.MustCompile(`\.go:\d+`)

func wantStuck(t *testing.T, r testjob.Result, stdout, report string) {
	t.Helper()
	if report != "" {
		report = stuckHeading + report
	}
	if r.Status != 0 || r.Stdout != stdout || lineNumber.ReplaceAllString(r.Stderr, ".go:N") != report {
		t.Errorf("want success with %q and the report\n%sgot %v", stdout, report, r)
	}
}

// All these jobs sleep, and start at once.
func TestStuckJobIsReportedOnceAndGoesOn(t *testing.T) {
	t.Parallel()
	const waiting = "waiting in WaitUntil (stuck.go:N) for element 0 to be == 1; it is 0\n"
	jobs := map[string]func() testjob.Result{}
	reports := map[string]string{
		"all wait":            "  PEs 0-1: " + waiting,
		"others finished":     "  PE 0: " + waiting + "  PE 1: waiting in Finalize (main.go:N) for PE 0 to arrive\n",
		"slow tests":          "  PEs 0-1: polling with Test (stuck.go:N) for element 0 to be == 1; it is 0\n",
		"lock":                "  PEs 0-1: waiting in Lock (stuck.go:N) for a lock that PE 0 holds\n",
		"crossed teams":       "  PE 0: waiting in Barrier (stuck.go:N) for PE 1 to arrive\n  PE 1: waiting in Barrier (stuck.go:N) for PE 0 to arrive\n",
		"one sleeps":          "",
		"steps beside a wait": "",
	}
	for how := range reports {
		jobs[how] = testjob.Start(t, testjob.Command(t, 2, program(t), "stuck", how)).Wait
	}
	alone := testjob.Start(t, exec.Command(program(t), "stuck", "slow tests"))
	freeing := testjob.Start(t, testjob.Command(t, 2, program(t), "free-in-stuck-job"))
	failing := testjob.Start(t, testjob.Command(t, 2, program(t), "fail-in-stuck-job"))
	doomed := testjob.Start(t, testjob.Command(t, 2, program(t), "mismatch-and-sleep"))
	for how, report := range reports {
		t.Run(how, func(t *testing.T) { wantStuck(t, jobs[how](), "done\n", report) })
	}
	t.Run("no launcher", func(t *testing.T) {
		wantStuck(t, alone.Wait(), "done\n", "  PE 0: polling with Test (stuck.go:N) for element 0 to be == 1; it is 0\n")
	})
	t.Run("Free stays a barrier", func(t *testing.T) {
		wantStuck(t, freeing.Wait(), "42\n", "  PE 0: "+waiting+"  PE 1: waiting in Free (stuck.go:N) for PE 0 to arrive\n")
	})
	t.Run("the report names the return", func(t *testing.T) {
		r := failing.Wait()
		if want := "  PE 1: waiting in Free (stuck.go:" + r.Stdout + ") for PE 0 to arrive\nshmem: PE 1: the input is bad\n"; r.Status != 1 || !strings.HasSuffix(r.Stderr, want) {
			t.Errorf("want a report that ends with\n%sgot %v", want, r)
		}
	})
	t.Run("a doomed job ends", func(t *testing.T) { doomed.Wait().WantFailure(t, `shmem: PE \d: Free: blocks differ: .*`) })
}

func TestErrorGetsPastDeferredCleanUps(t *testing.T) {
	t.Parallel()
	for _, call := range strings.Fields("Barrier Finalize Alloc Resize Free Split2D Broadcast Collect Exchange Reduce") {
		for _, hosts := range []string{"--virtual-hosts=1", "--virtual-hosts=2"} {
			testjob.Run(t, 3, hosts, program(t), "fail-amid-clean-ups", call).WantFailure(t, `shmem: PE 1: the input is bad`)
		}
	}
	testjob.Run(t, 4, "--virtual-hosts=1", program(t), "fail-amid-clean-ups", "Barrier").WantFailure(t, `shmem: PE 1: the input is bad`)
	testjob.Run(t, 2, program(t), "mismatch-and-sleep", "exit instead").WantFailure(t, `shmem: PE \d: Free: blocks differ: .*`)
	testjob.Run(t, 2, program(t), "word-error", "Barrier").WantFailure(t, `shmem: PE 1: line 0 is bad`)
}

func TestPanicGetsPastDeferredCleanUps(t *testing.T) {
	t.Parallel()
	for _, call := range []string{"Barrier", "Sync", "Lock", "WaitUntil"} {
		if r := testjob.Run(t, 3, program(t), "panic-amid-clean-ups", call); r.Status != 2 || !strings.HasPrefix(r.Stderr, "shmem: PE 1: panic: the input is bad (stuck.go:") {
			t.Errorf("%s: got %v", call, r)
		}
	}
}

func TestErrorGetsPastDeferredFinalize(t *testing.T) {
	t.Parallel()
	for _, call := range []string{"Barrier", "ReduceValue", "Free"} {
		r := testjob.Run(t, 3, program(t), "fail-without-main", call)
		if r.Status != 3 || !regexp.MustCompile(`^the input is bad\nfarside: PE 1 exited with status 3.*\n$`).MatchString(r.Stderr) {
			t.Errorf("%s: got %v", call, r)
		}
	}
	testjob.Run(t, 3, program(t), "fail-without-main", "no error").WantFailure(t, `shmem: PE \d: Free: blocks differ: allocation \d here, allocation \d on PE \d.*`)
}

func TestMisuseNamesItsLine(t *testing.T) {
	t.Parallel()
	for _, call := range []string{"Set", "At", "Put", "Get", "Add", "Load", "FetchAdd"} {
		for _, from := range []string{"Main", "Init", "go", "WaitGroup"} {
			testjob.Parallel(t, call+"/"+from, func(t *testing.T) {
				r := testjob.Run(t, 2, program(t), "faulty-line", call, from)
				message := `shmem: PE 1: ` + call + `: .* is outside an array of length 4`
				if from == "Main" {
					r.WantFailure(t, message+` \(lines.go:`+r.Stdout+`\)`)
				} else if r.Status != 2 || !regexp.MustCompile(`^panic: `+message+`(?s:.*)/lines.go:`+r.Stdout+`\b`).MatchString(r.Stderr) { // as Go reports any panic
					t.Errorf("got %v", r)
				}
			})
		}
	}
}

// The sleep is the subject.
func TestQueueForALockIsIdle(t *testing.T) {
	t.Parallel()
	const goroutines = "30000"
	j := stagedJob{Job: testjob.Start(t, testjob.Command(t, 1, program(t), "queue", goroutines)), t: t, pids: []int{0}}
	j.pids[0], _ = strconv.Atoi(j.ReadLine())
	j.ReadLine()
	before := cpuTime(t, j.pids[0])
	time.Sleep(time.Second)
	if used := cpuTime(t, j.pids[0]) - before; used > 100*time.Millisecond {
		t.Errorf("a second of waiting took %v of CPU time", used)
	}
	j.signal(0, cue)
	if j.ReadLine() != goroutines {
		t.Error(j.Wait())
	}
}
