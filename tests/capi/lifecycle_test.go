package capi_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func (s scenarios) testLifecycle(t *testing.T) {
	s.pass(t, 3, "repeated_init", "start_pes_without_finalize", "profiled")
	testjob.Exec(t, exec.Command(string(s), "ring")).Output(t) // with no launcher

	r := s.run(t, 3, "status_after_finalize")
	wantEnd(t, r, 5, `farside: PE 1 exited with status 5.*\n`)
	wantSameNames(t, testjob.SortedLines(r.Stdout), []string{"PE 0 finished", "PE 1 finished", "PE 2 finished"})
}

func wantOutputOfAll(t *testing.T, r testjob.Result, n int) {
	t.Helper()
	for pe := range n {
		if strings.Count(r.Stdout, fmt.Sprintf("<%d>", pe)) != 1 {
			t.Errorf("want the output of PE %d once, got %v", pe, r)
		}
	}
}

func (s scenarios) testGlobalExit(t *testing.T) {
	const n = 6 // one for each thing that a PE may be doing
	for _, status := range []int{0, 7} {
		folder := t.TempDir()
		r := s.runIn(t, folder, n, fmt.Sprint("global_exit ", status))
		wantEnd(t, r, status, ``)
		wantOutputOfAll(t, r, n)
		for pe := range n {
			if text, err := os.ReadFile(filepath.Join(folder, strconv.Itoa(pe))); string(text) != fmt.Sprint("file of ", pe) {
				t.Errorf("the file of PE %d holds %q (%v)", pe, text, err)
			}
		}
	}
	r := s.run(t, n, "global_exit_by_all")
	wantEnd(t, r, 7, ``)
	wantOutputOfAll(t, r, n)
	wantEnd(t, s.run(t, 3, "global_exit_with_finalize_at_exit"), 7, ``)
}

func (s scenarios) testDeath(t *testing.T) {
	wantEnd(t, s.run(t, 3, "death crash"), 139, `farside: PE 1 was killed by SIGSEGV.*\n`)
	wantEnd(t, s.run(t, 3, "death abort"), 134, `farside: PE 1 was killed by SIGABRT.*\n`)
	wantEnd(t, s.run(t, 3, "death 3"), 3, `farside: PE 1 exited with status 3.*\n`)
	wantEnd(t, s.run(t, 3, "death 0"), 1, `shmem: PE [02]: shmem_barrier_all: PE 1 exited without making this call\n`)
}

func (s scenarios) testEnvironment(t *testing.T) {
	const version = `Farside \S+ \(OpenSHMEM 1\.6\)\n`
	for _, prefix := range []string{"SHMEM_", "SMA_"} {
		wantEnd(t, s.run(t, 2, "nothing", prefix+"VERSION="), 0, version)
		wantEnd(t, s.run(t, 2, "nothing", prefix+"INFO=1"), 0, version+`(?:[A-Z_]+ .*\n){4,}`)
		wantEnd(t, s.run(t, 2, "ring", prefix+"DEBUG=1"), 0, `(?s).*shmem: PE 1: shmem_malloc: allocation \d+ has 8 bytes\n.*`)
		wantEnd(t, s.run(t, 2, "ring", prefix+"SYMMETRIC_SIZE=3.1M"), 0, ``)
		s.run(t, 2, "nothing", prefix+"SYMMETRIC_SIZE=lots").WantFailure(t, `shmem: PE \d: shmem_init: `+prefix+`SYMMETRIC_SIZE="lots": .+`)
	}
	wantEnd(t, s.run(t, 2, "nothing", "SHMEM_SYMMETRIC_SIZE=.5m", "SMA_SYMMETRIC_SIZE=lots"), 0, ``)
	wantEnd(t, s.run(t, 2, "setenv_before_init", "SHMEM_SYMMETRIC_SIZE=lots"), 0, version)
}
