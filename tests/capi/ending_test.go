package capi_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func underHydra(t *testing.T, n int, line ...string) *exec.Cmd {
	t.Helper()
	testjob.Need(t, "mpiexec.hydra")
	if testjob.UnderCheck() {
		t.Skip("a program built with --check needs Farside's launcher")
	}
	return exec.Command("mpiexec.hydra", append([]string{"-n", strconv.Itoa(n)}, line...)...)
}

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
			lines := strings.Split(string(text), "\n")
			if lines[0] != "file" {
				t.Errorf("the file of PE %d starts with %q", pe, lines[0])
			}
			wantCounting(t, fmt.Sprint("the file of PE ", pe), lines[1:])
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
				check(t, underHydra(t, n, program, how), want.status, want.message)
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
		{"semaphore", "0", nil, 0, ``},
		{"pipe", "0", nil, 0, ``},
		{"own reader", "0", nil, 0, ``},
		{"join-stopped", "0", nil, 0, ``},
		{"main's lock", "0", nil, 0, ``},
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

func TestFailingExitHandlersAreReported(t *testing.T) {
	t.Parallel()
	const n = 3
	program := testjob.Compile(t, "oshc++", "-O1", "testdata/ending/failures.cpp")
	type failure struct {
		name, cause string
		status      int
		flushes     bool // the other handlers still run
	}
	check := func(t *testing.T, end string, pe int, f failure, status int, firstLine string) {
		t.Run(fmt.Sprintf("%s/PE %d/%s", end, pe, f.name), func(t *testing.T) {
			r := testjob.Run(t, n, program, end, strconv.Itoa(pe), f.name)
			wantEnd(t, r, status, fmt.Sprintf("%sfarside: PE %d %s in an exit handler\n", firstLine, pe, f.cause))
			if f.flushes {
				wantOutputOfAll(t, r, n)
			}
		})
	}
	segv := failure{"segv", "was killed by SIGSEGV", 139, true}
	for _, f := range []failure{
		segv,
		{"abort", "was killed by SIGABRT", 134, true},
		{"thread", "was killed by SIGSEGV", 139, true},
		{"destructor", "exited with status 139", 139, true},
		{"exit", "exited with status 5", 5, true},
		{"_exit", "exited with status 5", 5, false},
		{"SIGTERM", "was killed by SIGTERM", 143, false},
		{"SIGTRAP", "was killed by SIGTRAP", 133, false},
		{"SIGKILL", "was killed by SIGKILL", 137, false},
	} {
		for pe := range n {
			check(t, "0", pe, f, f.status, ``)
		}
	}
	check(t, "0", 2, failure{"throw", "was killed by SIGABRT", 134, true}, 134, `(?s:.*unsaved.*)`)
	check(t, "7", 2, segv, 7, ``)
	check(t, "misuse", 1, segv, 1, `shmem: PE 0: shmem_long_p: .*\n`)
	check(t, "return", 2, segv, 3, `farside: PE 0 exited with status 3.*\n`)

	t.Run("hydra", func(t *testing.T) {
		r := testjob.Exec(t, underHydra(t, n, program, "0", "2", "segv"))
		wantOutputOfAll(t, r, n)
		if r.Status == 0 {
			t.Errorf("want a failure, got %v", r)
		}
	})
}

// The reader's sleep is the subject: it outlasts the 2 s that handlers have after a failure.
const readersStall = 2500 * time.Millisecond

func TestASlowReaderGetsEachLineOnce(t *testing.T) {
	t.Parallel()
	program := testjob.Compile(t, "oshc++", "-O2", "testdata/ending/counting.cpp")
	var jobs sync.WaitGroup // they mostly sleep
	for _, c := range []struct {
		how, who, end string
		variant       string
	}{
		{"cout", "main", "0", ""},
		{"cout", "main", "misuse", ""},
		{"cout", "worker", "0", ""},
		{"cout", "ender's worker", "0", ""},
		{"cout", "main", "0", "static"},
		{"cout", "main", "0", "hydra"},
		{"flush", "main", "0", ""},
		{"long", "worker", "misuse", ""},
		{"printf", "main", "misuse", ""},
		{"printf", "worker", "0", ""},
		{"fifo", "main", "0", ""},
		{"slow handler", "main", "0", ""},
		{"slow handler", "worker", "0", ""},
	} {
		jobs.Go(func() {
			t.Run(strings.Join([]string{c.how, c.who, c.end, c.variant}, "/"), func(t *testing.T) {
				if runtime.GOARCH != "amd64" {
					t.Skip("only on amd64 can a thread be stepped out of its stream")
				}
				cmd := testjob.Command(t, 2, program, c.how, c.who, c.end)
				switch c.variant {
				case "static":
					static := testjob.CompileWith(t, "g++", "-O2", "-static-libstdc++", "testdata/ending/counting.cpp")
					cmd = testjob.Command(t, 2, static, c.how, c.who, c.end)
				case "hydra":
					cmd = underHydra(t, 2, program, c.how, c.who, c.end)
				}
				r := readLate(t, cmd, c.how == "fifo")
				lines := strings.Split(r.Stdout, "\n")
				r.Stdout = ""
				if c.end == "misuse" {
					wantEnd(t, r, 1, `shmem: PE 0: shmem_long_p: .*\n`)
				} else {
					wantEnd(t, r, 0, ``)
				}
				if len(lines) < 10 {
					t.Errorf("got only %d lines", len(lines))
				}
				for i := range lines {
					lines[i] = strings.TrimRight(lines[i], " ")
				}
				wantCounting(t, "the output", lines)
			})
		})
	}
	jobs.Wait()
}

// readLate runs counting.cpp, and reads nothing until well after the job has ended. What goes through the named pipe counts as Stdout.
func readLate(t *testing.T, cmd *exec.Cmd, usesFIFO bool) testjob.Result {
	cmd.Dir = t.TempDir()
	var fifo *os.File
	if usesFIFO {
		path := filepath.Join(cmd.Dir, "fifo")
		must.Do(syscall.Mkfifo(path, 0o600))
		fifo = must.Get(os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0))
		defer func() { must.Do(fifo.Close()) }()
	}
	job := testjob.Start(t, cmd)
	deadline := time.Now().Add(time.Minute)
	for ending := filepath.Join(cmd.Dir, "ending"); syscall.Access(ending, syscall.F_OK) != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the job has not come to its end")
		}
	}
	time.Sleep(readersStall)
	if !usesFIFO {
		return job.Wait()
	}
	must.Do(fifo.SetReadDeadline(deadline))
	text := must.Get(io.ReadAll(fifo))
	r := job.Wait()
	r.Stdout = string(text)
	return r
}

func TestHandlersWaitForASlowReader(t *testing.T) {
	t.Parallel()
	program := testjob.Compile(t, "oshcc", "-pthread", "testdata/ending/handlers.c")
	job := testjob.Start(t, testjob.Command(t, 2, program, "flood", "misuse"))
	time.Sleep(2 * readersStall) // past the launcher's own limit too
	r := job.Wait()
	spaces := strings.Count(r.Stdout, " ")
	r.Stdout = strings.ReplaceAll(r.Stdout, " ", "")
	wantEnd(t, r, 1, `shmem: PE 0: shmem_long_p: .*\n`)
	wantOutputOfAll(t, r, 2)
	if spaces != 3<<20 {
		t.Errorf("got %d of the handler's %d bytes", spaces, 3<<20)
	}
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

// wantCounting checks for the numbers from 0, of which the last may be unfinished.
func wantCounting(t *testing.T, what string, lines []string) {
	t.Helper()
	for i, line := range lines {
		if want := strconv.Itoa(i); line != want && (i != len(lines)-1 || !strings.HasPrefix(want, line)) {
			t.Errorf("%s has %q in place of %d", what, line, i)
			return
		}
	}
}
