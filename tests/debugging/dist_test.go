package debugging_test

import (
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestReportNamesDistCallsAndUnevenTeams(t *testing.T) {
	t.Parallel()
	eachPlacement(t, func(t *testing.T, flags string) {
		startStuck(t, 7, flags, testjob.Build(t, "./messages"), "stuck").awaitReport(
			"PE 0: waiting in dist.Get (main.go:N) for PE 1 to reply",
			"PE 1: waiting in WaitUntil (main.go:N) for element 0 to be == 1; it is 0",
			"PE 2: waiting in dist.Call (main.go:N) for PE 1 to reply",
			"PE 3: waiting in dist.Wait (main.go:N) for PEs 0-2, 4-6 to arrive",
			"PEs 4-6: waiting in Sync (main.go:N) for PEs 1, 3 to arrive",
		)
	})
}

func TestErrorGetsPastDeferredFreesOfDist(t *testing.T) {
	t.Parallel()
	eachPlacement(t, func(t *testing.T, flags string) {
		for _, call := range []string{"Barrier", "Wait", "Len", "Call", "Send"} {
			testjob.Parallel(t, call, func(t *testing.T) {
				r := testjob.Run(t, 3, append(strings.Fields(flags), "--timeout=25s", testjob.Build(t, "./messages"), call)...)
				if message, _, _ := strings.Cut(r.Stderr, "farside: the job ran with"); r.Status != 1 || message != "shmem: PE 1: the input is bad\n" {
					t.Errorf("got %v", r)
				}
			})
		}
	})
}
