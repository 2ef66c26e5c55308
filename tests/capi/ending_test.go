package capi_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestCxxStreamsSurviveTheJobsEnd(t *testing.T) {
	t.Parallel()
	const n = 6 // one for each thing that a PE may be doing
	program := testjob.Compile(t, "oshc++", "-O2", "testdata/ending/streams.cpp")
	check := func(t *testing.T, cmd *exec.Cmd, status int, message string) {
		cmd.Dir = t.TempDir()
		r := testjob.Exec(t, cmd)
		wantEnd(t, r, status, message)
		wantOutputOfAll(t, r, n)
		if strings.Contains(r.Stdout, "released") || strings.Contains(r.Stdout, "reduced") {
			t.Errorf("a call returned that had no answer: %v", r)
		}
		for pe := range n {
			if text, _ := os.ReadFile(filepath.Join(cmd.Dir, fmt.Sprint("owner.", pe))); string(text) != "destructor" {
				t.Errorf("the destructor of PE %d wrote %q", pe, text)
			}
			text, _ := os.ReadFile(filepath.Join(cmd.Dir, fmt.Sprint("file.", pe)))
			wantCounting(t, pe, strings.Split(string(text), "\n"))
		}
	}
	for how, want := range map[string]struct {
		status  int
		message string
	}{
		"0": {0, ``}, "7": {7, ``},
		"misuse": {1, `shmem: PE 0: shmem_long_p: PE -1 is outside.*\n`},
		"exit":   {3, `\w+: PE 0 exited with status 3.*\n`},
		"kill":   {137, `farside: PE 0 was killed by SIGKILL.*\n`},
	} {
		t.Run(how, func(t *testing.T) { check(t, testjob.Command(t, n, program, how), want.status, want.message) })
		if how != "kill" { // Hydra then kills the rest at once
			t.Run("hydra/"+how, func(t *testing.T) {
				testjob.Need(t, "mpiexec.hydra")
				check(t, exec.Command("mpiexec.hydra", "-n", strconv.Itoa(n), program, how), want.status, want.message)
			})
		}
	}
}

func TestExitHandlersGetTheirTime(t *testing.T) {
	t.Parallel()
	const n = 2
	const blocked = `shmem: PE \d: exit handlers were cut short as one is blocked on a lock or a thread; output may be lost\n`
	const late = `\w+: PE \d: exit handlers were cut short( after 2 s)?; output may be lost\n`
	program := testjob.Compile(t, "oshcc", "-pthread", "testdata/ending/handlers.c")
	var jobs sync.WaitGroup // they only sleep
	for _, c := range []struct {
		task, end string
		flags     []string
		status    int
		message   string
	}{
		{"sleep", "0", nil, 0, ``},
		{"sleep", "7", nil, 7, ``},
		{"join", "0", nil, 0, ``},
		{"none", "pthread_exit", nil, 0, ``},
		{"read", "0", nil, 0, ``},
		{"yield", "7", nil, 7, ``},
		{"join-stopped", "0", nil, 0, blocked},
		{"lock", "0", nil, 0, blocked},
		{"endless", "0", []string{"--timeout=3s"}, 0, late},
		{"endless", "misuse", nil, 1, `(` + late + `shmem: PE 0: shmem_long_p.*\n|shmem: PE 0: shmem_long_p.*\n` + late + `)`},
	} {
		jobs.Go(func() {
			t.Run(c.task+"/"+c.end, func(t *testing.T) {
				cmd := testjob.Command(t, n, append(c.flags, program, c.task, c.end)...)
				began := time.Now()
				r := testjob.Exec(t, cmd)
				wantEnd(t, r, c.status, c.message)
				limit := 10 * time.Second
				if c.message == "" { // these handlers run to their end
					wantOutputOfAll(t, r, n)
					limit = 20 * time.Second
				}
				if took := time.Since(began); took > limit {
					t.Errorf("the job took %v to end", took)
				}
			})
		})
	}
	jobs.Wait()
}

func TestAFailingPEWaitsForItsNeighboursHandlers(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.OpenMPI)
	library := testjob.Compile(t, "oshcc", "-shared", "-fPIC", "-Wl,--as-needed", "testdata/ending/last_library.c")
	program := testjob.Compile(t, "oshcc", "-pthread", "testdata/ending/handlers.c", "-Wl,--no-as-needed", "-lfarside", library)
	const n = 3
	for _, args := range []string{"lag 7", "lag 7 returned", "_exit 7"} {
		t.Run(args, func(t *testing.T) {
			line := append([]string{"--allow-run-as-root", "--oversubscribe", "--quiet", "-n", strconv.Itoa(n), program}, strings.Fields(args)...)
			r := testjob.Exec(t, exec.Command("mpirun", line...))
			wantEnd(t, r, 7, ``)
			wantOutputOfAll(t, r, n)
			if got, want := strings.Count(r.Stdout, "(goodbye)"), n-strings.Count(args, "_exit"); got != want {
				t.Errorf("want the last library's destructor to run on %d PEs, got %v", want, r)
			}
		})
	}
}

func TestThreadsStayStoppedThroughStalls(t *testing.T) {
	t.Parallel()
	program := testjob.Compile(t, "oshcc", "-pthread", "testdata/ending/stalls.c")
	if got := testjob.Run(t, 2, program).Output(t); got != "undisturbed\n" {
		t.Errorf("the handler ran beside another thread, and printed %q", got)
	}
}

// wantCounting checks a file whose heading may be followed by the numbers from 0, of which the last may be unfinished.
func wantCounting(t *testing.T, pe int, lines []string) {
	t.Helper()
	if lines[0] != "file" {
		t.Errorf("the file of PE %d starts with %q", pe, lines[0])
	}
	for i, line := range lines[1:] {
		if want := strconv.Itoa(i); line != want && (i != len(lines)-2 || !strings.HasPrefix(want, line)) {
			t.Errorf("the file of PE %d has %q in place of %d", pe, line, i)
			return
		}
	}
}
