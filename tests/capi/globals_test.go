package capi_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// buildSome builds the scenarios of one file.
func buildSome(t *testing.T, file string) scenarios {
	t.Helper()
	return scenarios(testjob.Compile(t, "oshcc", "testdata/scenarios/main.c", "testdata/scenarios/"+file, "-pthread", "-fPIE", "-pie"))
}

func TestThreadsDuringInit(t *testing.T) {
	t.Parallel()
	s := buildSome(t, "early_threads.c")
	s.pass(t, 2, "counting_during_init", "counting_during_init masked", "counting_during_init spawning", "counting_during_init setuid",
		"counting_during_init forking", "counting_before_main", "init_after_main_thread_exits", "stacks_in_globals",
		"sleeping_during_init", "transfers_during_init", "napping_during_init", "deaf_thread sleeping", "fork_before_init", "signal_to_new_child")
	// On a busy machine, the notice comes first.
	wantEnd(t, s.run(t, 1, "deaf_thread running"), 1, `(?:.*still waiting for thread.*\n)?`+
		`shmem: PE 0: shmem_init: cannot pause the program's threads to make its globals symmetric: thread \d+ \w+ .*signal 33 blocked.*\n`)
}

func TestConstantWithPointer(t *testing.T) {
	t.Parallel()
	s := buildSome(t, "globals.c")
	s.pass(t, 3, "constant_with_pointer")
	s.run(t, 2, "constant_with_pointer written").WantFailure(t, `shmem: PE 0: shmem_long_p: dest 0x\w+ is a constant, and cannot be written`)
}

func TestThreadBeforeDlopen(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "cc")
	program := filepath.Join(t.TempDir(), "unlinked")
	testjob.Do(t, "cc", "-o", program, "testdata/globals/unlinked.c", "-pthread", "-ldl")
	testjob.Run(t, 2, program, filepath.Join(testjob.Prefix(t), "lib/libfarside.so")).Output(t)
}

// runMixed runs four PEs, each with its own executable.
func runMixed(t *testing.T, flags []string, programs [4]string, args ...string) testjob.Result {
	t.Helper()
	const pick = `shift "$FARSIDE_PE"; exec "$1" $0`
	return testjob.Run(t, len(programs), slices.Concat(flags, []string{"sh", "-c", pick, strings.Join(args, " ")}, programs[:])...)
}

func buildMixed(t *testing.T, flags ...string) string {
	t.Helper()
	return testjob.Compile(t, "oshcc", append(flags, "-fPIE", "-pie", "testdata/globals/mixed.c")...)
}

func strippedCopy(t *testing.T, program string) string {
	t.Helper()
	testjob.Need(t, "strip")
	stripped := filepath.Join(t.TempDir(), "stripped")
	testjob.Do(t, "strip", "-o", stripped, program)
	return stripped
}

func TestDifferentExecutables(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][2]string{
		"layout":                  {"-Wl,--build-id", "-DSWAPPED"},
		"layout without build id": {"-Wl,--build-id=none", "-DSWAPPED"},
		"size":                    {"-Wl,--build-id", "-DPADDING=5000000"},
	} {
		t.Run(name, func(t *testing.T) {
			even, odd := buildMixed(t, flags[0]), buildMixed(t, flags[0], flags[1])
			programs := [4]string{even, odd, strippedCopy(t, even), odd}
			runMixed(t, nil, programs).Output(t)
			runMixed(t, []string{"--virtual-hosts", "2"}, programs).Output(t)
		})
	}
}

func TestGlobalOfAnotherExecutable(t *testing.T) {
	t.Parallel()
	even, odd := buildMixed(t), buildMixed(t, "-DSWAPPED")
	for how, start := range map[string]string{
		"put": "shmem_long_p: dest", "get": "shmem_long_get: source", "strided": "shmem_long_iput: dest",
		"atomic": "shmem_long_atomic_inc: dest", "signal": "shmem_long_put_signal: sig_addr", "lock": "shmem_set_lock: lock",
		"constant": "shmem_long_g: source", "relocated": "shmem_getmem: source",
	} {
		runMixed(t, nil, [4]string{even, odd, even, odd}, how).WantFailure(t,
			`shmem: PE 1: `+start+` 0x\w+ is a global, and PE 0 runs a different executable: only memory from shmem_malloc is symmetric between them`)
	}
}
