package check_test

import (
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func reports(t *testing.T, flags ...string) string {
	unchecked := testjob.Compile(t, "oshcc", "-c", testjob.Source("fill.c", "#include <string.h>\nvoid fill(long *p) { memset(p, 1, 2 * sizeof *p); }\n"))
	if runtime.GOARCH == "amd64" {
		flags = append(flags, "-mcx16") // or clang leaves 16-byte atomics to libatomic
	}
	return testjob.Compile(t, "oshcc", append(flags, "--check", "testdata/reports.c", unchecked)...)
}

func wantText(t *testing.T, r testjob.Result, status int, pattern string) {
	t.Helper()
	if r.Status != status || !regexp.MustCompile(`^(?:`+pattern+`)$`).MatchString(r.Stderr) {
		t.Errorf("want status %d and\n%s\ngot %v", status, pattern, r)
	}
}

const (
	raceOnSecond = `farside: data race on second\+8 of PE 0\n(  PE [01]: shmem_long_p writes 8 bytes \(reports.c:14\)\n +called from reports.c:\d+.*\n){2}  Nothing orders the two: .*\n`
	foundOne     = `farside: the check found 1 data race\n`
)

func TestReports(t *testing.T) {
	t.Parallel()
	program := reports(t)
	for name, want := range map[string]struct {
		status  int
		pattern string
	}{
		"heap":  {statusRaces, `farside: data race on byte 24 of the block allocated at reports.c:11 from reports.c:18, on PE 1\n(?s:.*)` + foundOne},
		"mixed": {statusRaces, raceOnSecond + foundOne},
		"crash": {137, raceOnSecond + `farside: PE 1 was killed by SIGKILL.*\n` + foundOne},
		"overrun": {statusRaces, `farside: a transfer runs past the end of (first, into second|second, into first)\n` +
			`  PE [01]: shmem_getmem takes 24 bytes at offset 16 of 32 \(reports.c:19\)\n(?:.*\n)?farside: the check found 1 overrun\n`},
		"underrun": {statusRaces, `farside: a transfer runs past the start of (first, into second|second, into first)\n` +
			`  PE [01]: shmem_long_iget takes 16 bytes before offset 8 of 32 \(reports.c:20\)\n(?:.*\n)?farside: the check found 1 overrun\n`},
		"groups": {statusRaces, `(farside: data race on .*\n(  .*\n)+){2}farside: the check found 4 data races in 2 groups\n` +
			`  shmem_getmem \(reports.c:\d+\) races with 3 lines:\n(    (a store|shmem_long_p) \(reports.c:\d+\), in the memory of 2 PEs\n){3}` +
			`  shmem_long_p \(reports.c:14\) races with 1 line:\n    shmem_long_p \(reports.c:14\), in the memory of 1 PE\n`},
		"aborts":       {134, `farside: data race on first of PE 1\n(?s:.*)` + foundOne},
		"wide_atomics": {0, ``},
	} {
		t.Run(name, func(t *testing.T) {
			wantText(t, testjob.Run(t, 2, "-x", "CASE="+name, program), want.status, want.pattern)
		})
	}
}

func TestOverrunsInLoops(t *testing.T) {
	t.Parallel()
	const source = "testdata/overruns.c"
	program := testjob.CompileWith(t, "cc", "--check", "-O2", source)
	for name, want := range casesOf(source) {
		r := testjob.Run(t, 3, "-x", "CASE="+name, program)
		if !strings.HasSuffix(r.Stderr, "the check found 1 overrun\n") || !slices.Equal(linesNamed(r, "overruns.c"), want) {
			t.Errorf("%s: want an overrun on the line %v, got %v", name, want, r)
		}
		testjob.Run(t, 3, "-x", "CASE="+name, "-x", "FIXED=1", program).Output(t)
	}
}

func TestCallers(t *testing.T) {
	t.Parallel()
	program := testjob.CompileWith(t, "c++", "--check", "-O0", "testdata/stacks.cc")
	for name, want := range map[string]string{
		"recursion":          "stacks.cc:26, from stacks.cc:26, from stacks.cc:28",
		"after_jumps":        "stacks.cc:33",
		"after_exceptions":   "stacks.cc:40, from case.h:29",
		"after_a_deep_stack": "stacks.cc:44, from stacks.cc:45",
	} {
		if r := testjob.Run(t, 3, "-x", "CASE="+name, program); !strings.Contains(r.Stderr, "(stacks.cc:21)\n        called from "+want+"\n") {
			t.Errorf("%s: want the callers %s, got %v", name, want, r)
		}
	}
}

func TestUnmodelledOpenMPIsNamed(t *testing.T) {
	t.Parallel()
	wantText(t, testjob.Run(t, 2, "-x", "CASE=unmodelled", reports(t, "-fopenmp")), 0,
		`(shmem: PE [01]: --check does not model OpenMP's ordered with depend, so it counts this PE's threads as one\n){2}`)
}

func TestKilledJobStillReports(t *testing.T) {
	t.Parallel()
	j := testjob.Start(t, testjob.Command(t, 2, "-x", "CASE=stuck", reports(t)))
	j.ReadLine()
	must.Do(j.Cmd.Process.Signal(syscall.SIGTERM))
	if r := j.Wait(); !regexp.MustCompile(raceOnSecond).MatchString(r.Stderr) {
		t.Errorf("got %v", r)
	}
}

func TestStrippedProgramGetsAddresses(t *testing.T) {
	t.Parallel()
	wantText(t, testjob.Run(t, 2, "-x", "CASE=mixed", reports(t, "-s")), statusRaces,
		`farside: data race on the global at 0x\w+ of PE 0\n(  PE [01]: shmem_long_p writes 8 bytes \(program\+0x\w+\)\n){2}.*\n  program has no line tables here. Build it with -g.*\n`+foundOne)
}

func TestRefusesAnotherSanitizer(t *testing.T) {
	t.Parallel()
	testjob.Exec(t, exec.Command(testjob.Tool(t, "oshcc"), "--check", "-fsanitize=thread", "testdata/calls.c")).
		WantFailure(t, `oshcc: --check cannot be combined with -fsanitize=thread; make a build for each`)
}

func TestRefusesOtherHosts(t *testing.T) {
	t.Parallel()
	testjob.Run(t, 2, "--check", "--hosts", "localhost,elsewhere.invalid", "true").
		WantFailure(t, `farside: --check cannot follow PEs on other hosts; use --virtual-hosts`)
}

func TestRefusesAnotherLauncher(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "mpiexec.hydra")
	j := testjob.Start(t, exec.Command("mpiexec.hydra", "-n", "2", "-env", "CASE", "mixed", reports(t)))
	j.Grace = 5 * time.Second
	if r := j.Wait(); r.Status == 0 || strings.Count(r.Stderr, "--check needs a job that oshrun or farside run starts on one machine") != 1 {
		t.Errorf("got %v", r)
	}
}
