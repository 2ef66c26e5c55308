package tests

import (
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

var placements = []string{"--virtual-hosts=1", "--virtual-hosts=2"}

func TestRequestsAdvanceBehindALoopThatNeverYields(t *testing.T) {
	t.Parallel()
	for _, hosts := range append(placements, "--virtual-hosts=3") {
		wantOutput(t, testjob.Run(t, 3, hosts, "-x", "GOMAXPROCS=1", program(t), "compute-amid-requests"), "18\n")
	}
}

func TestHandlersRunWhileARequestIsAwaited(t *testing.T) {
	t.Parallel()
	for _, hosts := range placements {
		wantOutput(t, testjob.Run(t, 4, hosts, program(t), "call-amid-requests"), "12\n12\n")
	}
}

func TestRequestLeftOpen(t *testing.T) {
	t.Parallel()
	const cause = ": a started collective is still open; call Wait on each request first.*"
	for _, hosts := range placements {
		for how, want := range map[string]string{"Finalize": "Finalize" + cause, "Destroy": "Destroy" + cause, "error": "the input is bad"} {
			testjob.Run(t, 3, hosts, program(t), "leave-open", how).WantFailure(t, "shmem: PE 1: "+want)
		}
	}
}

func TestHangReportNamesWhoHasNotStarted(t *testing.T) {
	t.Parallel()
	waiting := regexp.MustCompile(`: waiting in StartReduce.* for PE 2 to arrive\n`)
	var jobs []*testjob.Job
	for _, hosts := range placements {
		jobs = append(jobs, testjob.Start(t, testjob.Command(t, 3, hosts, program(t), "stuck-in-request")))
	}
	for _, j := range jobs {
		if r := j.Wait(); r.Stdout != "3\n" || len(waiting.FindAllString(r.Stderr, -1)) != strings.Count(r.Stderr, "waiting in StartReduce") || !waiting.MatchString(r.Stderr) {
			t.Errorf("got %v", r)
		}
	}
}
