package capi_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestFixedAddresses(t *testing.T) {
	t.Parallel()
	buildScenarios(t, "-fno-PIE", "-no-pie", "-DHUGE_BSS").pass(t, 3, "globals", "pointers", "children", "huge_bss")
}

func TestOpenMP(t *testing.T) {
	t.Parallel()
	buildScenarios(t, "-fno-PIE", "-no-pie", "-fopenmp").pass(t, 3, "openmp")
}

func TestAddressSanitizer(t *testing.T) {
	t.Parallel()
	s := buildScenarios(t, "-fsanitize=address")
	s.pass(t, 2, "globals", "repeated_init", "threads_on_teams", "ring", "counting_during_init spawning", "constant_with_pointer")
	// In the child of any process with threads, the leak checker may wait for a lock that one of them held at the fork.
	wantEnd(t, s.run(t, 2, "children", "ASAN_OPTIONS=detect_leaks=0"), 0, ``)
	wantEnd(t, s.run(t, 2, "overrun_global"), 1, `(?s).*AddressSanitizer: global-buffer-overflow.*farside: PE 1 exited with status 1.*`)
	wantEnd(t, s.run(t, 2, "leak"), 1, `(?s).*LeakSanitizer: detected memory leaks.*lose_memory.*farside: PE 1 exited with status 1.*`)
}

func TestProfiling(t *testing.T) {
	t.Parallel()
	s, folder := buildScenarios(t, "-pg"), t.TempDir()
	s.runIn(t, folder, 2, "heap_model 4", "GMON_OUT_PREFIX=gmon").Output(t)
	if profiles, err := os.ReadDir(folder); len(profiles) != 2 {
		t.Errorf("want a profile from each PE, got %v (%v)", profiles, err)
	}
}

// debug runs a scenario on two PEs, the first under gdb, and returns what gdb printed.
func (s scenarios) debug(t *testing.T, scenario, argument string, commands ...string) string {
	t.Helper()
	script := filepath.Join(t.TempDir(), "commands")
	if err := os.WriteFile(script, []byte(strings.Join(commands, "\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	const wrapper = `[ "$FARSIDE_PE" = 0 ] && exec gdb -nx -batch -x "$0" --args "$@" 2>&1; exec "$@"`
	return testjob.Run(t, 2, "sh", "-c", wrapper, script, string(s), scenario, argument).Stdout
}

func (s scenarios) testDebugger(t *testing.T) {
	testjob.Need(t, "gdb")
	want := func(t *testing.T, got, pattern string) {
		t.Helper()
		if !regexp.MustCompile(pattern).MatchString(got) {
			t.Errorf("want `%s`, got:\n%s", pattern, got)
		}
	}
	// It stops at exit, as gdb 13 reports an error if a process ends just as one of its threads starts.
	got := s.debug(t, "globals", "", "break pass_around", "run", "print initialized[0]", "delete", "break exit", "continue", "kill")
	want(t, got, `(?s)Breakpoint 1, pass_around.*\$1 = 11\n.*Breakpoint 2[.\d]*, [^\n]*exit`)
	if strings.Contains(got, "received signal") {
		t.Errorf("a signal stopped the debugger:\n%s", got)
	}
	for _, blocked := range []string{"barrier", "reduction", "wait"} {
		t.Run(blocked, func(t *testing.T) {
			t.Parallel()
			got := s.debug(t, "blocked_until_alarm", blocked, "handle SIGALRM stop", "run", "backtrace", "kill", "quit 9")
			want(t, got, `(?s) in block .* in main `)
		})
	}
}
