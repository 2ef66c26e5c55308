package capi_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// scenarios is the path of a build of testdata/scenarios.
type scenarios string

func buildScenarios(t *testing.T, flags ...string) scenarios {
	t.Helper()
	sources, _ := filepath.Glob("testdata/scenarios/*.c") // the pattern is valid
	return scenarios(testjob.Compile(t, "oshcc", append(append(sources, "-pthread"), flags...)...))
}

func usualScenarios(t *testing.T) scenarios { return buildScenarios(t, "-g", "-fPIE", "-pie") }

// run runs a scenario, whose name may be followed by a space and its argument.
func (s scenarios) run(t *testing.T, n int, scenario string, environment ...string) testjob.Result {
	t.Helper()
	return s.runIn(t, t.TempDir(), n, scenario, environment...)
}

func (s scenarios) runIn(t *testing.T, folder string, n int, scenario string, environment ...string) testjob.Result {
	t.Helper()
	name, argument, _ := strings.Cut(scenario, " ")
	cmd := testjob.Command(t, n, string(s), name, argument)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), environment...)
	return testjob.Exec(t, cmd)
}

// pass runs scenarios that check themselves.
func (s scenarios) pass(t *testing.T, n int, names ...string) {
	for _, name := range names {
		t.Run(name+"/"+strconv.Itoa(n), func(t *testing.T) { s.run(t, n, name).Output(t) })
	}
}

// wantEnd checks a job's status, and that pattern matches all of its standard error.
func wantEnd(t *testing.T, r testjob.Result, status int, pattern string) {
	t.Helper()
	if r.Status != status || !regexp.MustCompile(`^(?:`+pattern+`)$`).MatchString(r.Stderr) {
		t.Errorf("want status %d and the message `%s`, got %v", status, pattern, r)
	}
}

// This test runs alone, as it would starve the others.
func Test256PEs(t *testing.T) { usualScenarios(t).pass(t, 256, "ring") }

func TestMisuseOfInlinedCalls(t *testing.T) {
	inPlainJobs(t)
	// The compiler would find some of the mistakes too.
	s := scenarios(testjob.Compile(t, "oshcc", "-O2", "-w", "testdata/scenarios/main.c", "testdata/scenarios/misuse.c"))
	s.testMisuse(t)
	s.testNotRunning(t)
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	s := usualScenarios(t)
	for name, test := range map[string]func(*testing.T){
		"globals": s.testGlobals, "lifecycle": s.testLifecycle, "global exit": s.testGlobalExit, "death": s.testDeath,
		"stacks": s.testStacks, "closed streams": s.testClosedStreams,
		"environment": s.testEnvironment, "threads": s.testThreads, "signals": s.testSignals, "heap": s.testHeap, "cost": s.testCost,
		"misuse": s.testMisuse, "mismatch": s.testMismatch, "not running": s.testNotRunning, "debugger": s.testDebugger,
		"meetings": s.testMeetings, "collectives": s.testCollectives, "strides": s.testStrides,
	} {
		testjob.Parallel(t, name, test)
	}
}

func (s scenarios) testGlobals(t *testing.T) {
	s.pass(t, 3, "globals", "pointers", "children", "child_of_start_pes")
	s.pass(t, 2, "plain_loads_and_stores")
	wantEnd(t, s.run(t, 2, "call_in_child"), 0, `shmem: PE 1: shmem_barrier_all: called in a forked child, which is not a PE\n`)
}

func (s scenarios) testCollectives(t *testing.T) {
	for _, n := range []int{1, 2, 3, 5, 17} {
		s.pass(t, n, "collective_model")
	}
}

func (s scenarios) testStrides(t *testing.T) {
	s.pass(t, 1, "stride_model")
	s.pass(t, 3, "stride_model")
}

func (s scenarios) testThreads(t *testing.T) {
	s.pass(t, 2, "thread_level 0", "thread_level 1", "thread_level 2", "thread_level 3", "init_in_a_thread_that_ends", "threads_during_allocation", "threads_on_one_lock")
	s.pass(t, 3, "threads_communicate", "threads_on_teams", "threads_on_one_active_set")
	s.run(t, 1, "thread_level 4").WantFailure(t, `shmem: PE 0: shmem_init_thread: 4 is not a thread level`)
}

func (s scenarios) testSignals(t *testing.T) {
	s.pass(t, 2, "settings_unchanged", "sigwait", "broken_pipe handled", "own_segv_handler before", "own_segv_handler after",
		"frequent_alarms", "alarms_during_init", "child_handler")
	wantEnd(t, s.run(t, 2, "broken_pipe"), 141, `farside: PE 1 was killed by SIGPIPE.*\n`)
	for _, blocked := range []string{"barrier", "reduction", "malloc", "wait", "finalize"} {
		for handler, message := range map[string]string{"exit_in_handler": `farside: PE 1 exited with status 7.*\n`, "global_exit_in_handler": ``} {
			t.Run(handler+"/"+blocked, func(t *testing.T) {
				r := s.run(t, 2, handler+" "+blocked)
				wantEnd(t, r, 7, message)
				if !strings.Contains(r.Stdout, "unflushed") {
					t.Errorf("output was lost: %v", r)
				}
			})
		}
	}
}

func (s scenarios) testHeap(t *testing.T) {
	s.pass(t, 1, "heap_model 1", "heap_model 2")
	s.pass(t, 2, "heap_model 3", "gigabytes", "many_teams")
	s.pass(t, 3, "heap_churn 1")
	s.pass(t, 1, "heap_is_reused")
	s.pass(t, 5, "moved_locks")
	for _, how := range []string{"", "realloc"} {
		if testjob.UnderChaos() {
			break // which would fill each of a thousand blocks, for a minute
		}
		r := testjob.Run(t, 2, "sh", "-c", `ulimit -v 12582912; exec "$0" growing_block "$1"`, string(s), how)
		wantEnd(t, r, 0, `shmem: PE \d: shmem_malloc: not enough memory: (reserve .* \(see ulimit -v\)|.* on a host that allows).*\n`)
	}
	const tooMuch = `not enough memory: 1125899906842624 bytes asked for and \d+ in use, on a host that allows \d+`
	for how, message := range map[string]string{
		"malloc":  `shmem_malloc: ` + tooMuch,
		"realloc": `shmem_realloc: ` + tooMuch,
		"largest": `shmem_malloc: not enough memory: 18446744073709551615 bytes asked for`,
		"calloc":  `shmem_calloc: not enough memory: 4611686018427387905 elements of 8 bytes overflow`,
		"align":   `shmem_align: the alignment 24 is not a power of two up to 1073741824`,
		"align0":  `shmem_align: the alignment 0 is not a power of two`,
	} {
		wantEnd(t, s.run(t, 3, "allocation_fails "+how), 0, `shmem: PE \d: `+message+`; it returns NULL\n`)
	}
}

func (s scenarios) testCost(t *testing.T) {
	s.pass(t, 4, "idle_memory", "waiting_is_cheap")
}
