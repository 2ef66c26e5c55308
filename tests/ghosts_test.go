package tests

import (
	"regexp"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestHangReportNamesTheMissingNeighbour(t *testing.T) {
	t.Parallel()
	want := regexp.MustCompile(`PE 1: waiting in halo.Grid.Exchange \(ghosts.go:\d+\) for the values of PE 2\n`)
	if r := testjob.Run(t, 3, "--timeout", "3s", program(t), "skip-exchange"); !want.MatchString(r.Stderr) {
		t.Errorf("got %v", r)
	}
}
