//go:build cluster

package cluster

import (
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestStuckJobIsReportedAcrossHosts(t *testing.T) {
	t.Parallel()
	report := regexp.MustCompile(`farside: every PE has been blocked or finished for 10s; the job goes on
  PEs 0-2: waiting in Barrier \(main.go:\d+\) for PE 3 to arrive
  PE 3: waiting in WaitUntil \(main.go:\d+\) for element 0 to be == 1; it is 0
`)
	program := goProgram(t)
	stuck := []*testjob.Job{start(t, hydra.command(block, program, "late", "timer")), start(t, mpirun.command(cyclic, program, "late", "timer"))}
	slow := start(t, hydra.command(block, program, "late", "sleep"))
	failing := []*testjob.Job{start(t, mpirun.command(cyclic, program, "fail")), start(t, hydra.command(block, program, "fail"))}
	for _, j := range stuck {
		if r := j.Wait(); r.Status != 0 || len(report.FindAllString(r.Stderr, -1)) != 1 {
			t.Errorf("want success and one report, got %v", r)
		}
	}
	slow.Wait().Output(t)
	for _, j := range failing {
		if r := j.Wait(); r.Status == 0 || !strings.HasPrefix(r.Stderr, "shmem: PE 3: the input is bad\n") {
			t.Errorf("want the program's error, got %v", r)
		}
	}
}
