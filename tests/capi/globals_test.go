package capi_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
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

// writingDuringInit are the scenarios that would show a lost write.
var writingDuringInit = []string{
	"counting_during_init", "counting_during_init masked", "counting_during_init spawning", "counting_during_init setuid",
	"counting_during_init forking", "counting_before_main", "init_after_main_thread_exits", "stacks_in_globals",
	"fork_before_init", "init_in_child", "signal_to_new_child",
}

func TestThreadsDuringInit(t *testing.T) {
	t.Parallel()
	s := buildSome(t, "early_threads.c")
	s.pass(t, 2, writingDuringInit...)
	s.pass(t, 2, "sleeping_during_init", "napping_during_init")
}

// Without the descriptor of the file that it made for the globals, the library must move them again in shmem_init.
const replaceDescriptors = "REPLACE_DESCRIPTORS=1"

func TestThreadsDuringLateMove(t *testing.T) {
	t.Parallel()
	s := buildSome(t, "early_threads.c")
	for _, scenario := range writingDuringInit {
		t.Run(scenario, func(t *testing.T) { s.run(t, 2, scenario, replaceDescriptors).Output(t) })
	}
}

func TestWaitForDeafThreadIsExplained(t *testing.T) {
	t.Parallel()
	got := buildSome(t, "early_threads.c").run(t, 1, "deaf_thread", replaceDescriptors).Output(t)
	want := `^shmem: still waiting for thread \d+ to pause while the globals move; it may have blocked signal 33\n$`
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("want `%s`, got %q", want, got)
	}
}

func TestThreadOfEarlierConstructor(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "cc")
	library := filepath.Join(t.TempDir(), "starter.so")
	testjob.Do(t, "cc", "-o", library, "-shared", "-fPIC", "-pthread", "testdata/globals/starter.c")
	// The loader starts the last library first.
	testjob.Run(t, 2, testjob.CompileWith(t, "cc", "testdata/globals/started.c", "-Wl,--no-as-needed", "-lfarside", library)).Output(t)
}

func TestProgramThatNeverCallsInit(t *testing.T) {
	t.Parallel()
	s := buildSome(t, "globals.c")
	for _, setUp := range []string{"true", "ulimit -f 1", "export " + replaceDescriptors} {
		testjob.Exec(t, exec.Command("sh", "-c", setUp+`; exec "$0" no_init`, string(s))).Output(t)
	}
}

// In a container each, PEs cannot open each other's files through /proc.
func TestGlobalsInContainers(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.MountNamespace)
	s := buildScenarios(t, "-fno-PIE", "-no-pie", "-DHUGE_BSS")
	for _, scenario := range []string{"globals", "children", "huge_bss"} {
		testjob.Run(t, 3, "unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", string(s), scenario).Output(t)
	}
}

func TestOnePEMovesLate(t *testing.T) {
	t.Parallel()
	s := buildSome(t, "globals.c")
	for _, scenario := range []string{"globals", "pointers", "children"} {
		testjob.Run(t, 3, "sh", "-c", `[ "$FARSIDE_PE" = 1 ] && export `+replaceDescriptors+`; exec "$0" "$1"`, string(s), scenario).Output(t)
	}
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

func TestForkHandlersOfEarlierLibraries(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "cc")
	program, library := filepath.Join(t.TempDir(), "early_atfork"), filepath.Join(testjob.Prefix(t), "lib/libfarside.so")
	testjob.Do(t, "cc", "-o", program, "testdata/globals/early_atfork.c", "-pthread", "-ldl")
	testjob.Run(t, 2, program, library).Output(t)
	testjob.Run(t, 2, program, library, "closed").Output(t)
}
