package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// Three points a side give three unknowns by symmetry, and the middle one is 9/128.
func TestKnownAnswer(t *testing.T) {
	for _, n := range []int{1, 2, 10} {
		if got := testjob.Run(t, n, testjob.Build(t, "."), "-side", "3").Output(t); !strings.HasPrefix(got, "the deepest point is 0.0703125 after 3 steps") {
			t.Errorf("%d PEs: got %q", n, got)
		}
	}
}

func TestResumesOnOtherJobSizes(t *testing.T) {
	line := []string{testjob.Build(t, "."), "-side", "31", "-checkpoint", filepath.Join(t.TempDir(), "cg.saved")}
	want, _, _ := strings.Cut(testjob.Run(t, 1, line[:3]...).Output(t), ",")
	testjob.Run(t, 3, append(line, "-steps", "15")...).Output(t)
	testjob.Run(t, 5, append(line, "-steps", "30")...)
	if r := testjob.Run(t, 2, line...); !strings.HasPrefix(r.Stdout, want) || r.Stderr != "cg: resuming after step 30\n" {
		t.Errorf("got %v, want %q", r, want)
	}
	testjob.Run(t, 2, append(line, "-side", "32")...).WantFailure(t, `.*cg.saved: .*961.*1024.*`)
}
