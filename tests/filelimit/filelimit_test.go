// Package filelimit_test runs jobs under ulimit -f, which holds for memfds too.
//
// Each program asks for 128 MiB, which must fail, and then for as many bytes as its argument says. Each PE prints ok.
package filelimit_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

const limit = 100 << 20

var refusal = regexp.MustCompile(`(?m)^shmem: PE \d+: \w+: not enough memory: 134217728 bytes asked for and \d+ in use, ` +
	`where the limit on file size \(ulimit -f\) allows each PE \d+(; it returns NULL)?\n`)

// limited returns a command line that runs another under a limit, which is a shell's expression in bytes.
func limited(bytes any, line ...string) []string {
	return append([]string{"sh", "-c", fmt.Sprintf(`ulimit -f $(((%v) / 512)) && exec "$@"`, bytes), "sh"}, line...)
}

func launcher(t *testing.T, pes int, flags ...string) []string {
	return append([]string{testjob.Launcher(t), "run", "-n", strconv.Itoa(pes)}, flags...)
}

// goesOn runs a command line that lacks only the program's argument.
func goesOn(t *testing.T, line []string, pes, fitting, refusals int) {
	t.Helper()
	r := testjob.Exec(t, exec.Command(line[0], append(line[1:], strconv.Itoa(fitting))...))
	if r.Status != 0 || r.Stdout != strings.Repeat("ok\n", pes) || len(refusal.FindAllString(r.Stderr, -1)) != refusals || refusal.ReplaceAllString(r.Stderr, "") != "" {
		t.Errorf("%q: want ok from each PE and %d refusals, got %v", line, refusals, r)
	}
}

func goProgram(t *testing.T) string { return testjob.Build(t, "./program") }

func cProgram(t *testing.T) string { return testjob.Compile(t, "oshcc", "testdata/program.c") }

func useWhatTheLimitAllows(t *testing.T, program string, refusals func(pes int) int) {
	trace := filepath.Join(t.TempDir(), "trace.json")
	for _, pes := range []int{1, 3, 16} {
		for _, flags := range [][]string{nil, {"--virtual-hosts", "2"}, {"--virtual-hosts", "5", "--trace", trace}} {
			goesOn(t, limited(limit, append(launcher(t, pes, flags...), program)...), pes, limit/pes*9/10, refusals(pes))
		}
	}
}

func TestGoJobsCanUseWhatTheLimitAllows(t *testing.T) {
	t.Parallel()
	useWhatTheLimitAllows(t, goProgram(t), func(pes int) int { return pes })
}

func TestCJobsCanUseWhatTheLimitAllows(t *testing.T) {
	t.Parallel()
	useWhatTheLimitAllows(t, cProgram(t), func(int) int { return 1 })
	goesOn(t, limited(limit, cProgram(t)), 1, limit*9/10, 1)
}

func TestJava(t *testing.T) {
	t.Parallel()
	java := testjob.Java(t, "testdata/Program.java")
	goesOn(t, limited(limit, slices.Concat(launcher(t, 3, "--virtual-hosts", "2"), java)...), 3, limit/4, 1)
}

func TestUnderHydra(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "mpiexec.hydra")
	trace := "FARSIDE_TRACE=" + filepath.Join(t.TempDir(), "trace.json")
	goesOn(t, limited(limit, "env", trace, "mpiexec.hydra", "-n", "4", goProgram(t)), 4, limit/5, 4)
}

func TestTheLeastLimitCountsForAll(t *testing.T) {
	t.Parallel()
	own := fmt.Sprintf("%d >> FARSIDE_PE", limit)
	goesOn(t, slices.Concat(launcher(t, 3, "--virtual-hosts", "2"), limited(own, goProgram(t))), 3, limit/4/3*9/10, 3)
}

func TestTooSmallALimitIsNamedInOneLine(t *testing.T) {
	t.Parallel()
	// These fail in the launcher, in joining the job, and in its first allocation.
	failsUpTo := func(t *testing.T, mostKiB int, line ...string) {
		for kib := 0; kib <= mostKiB; kib += 8 {
			words := limited(kib<<10, append(line, "1")...)
			testjob.Exec(t, exec.Command(words[0], words[1:]...)).WantFailure(t, `.*\(ulimit -f\).*`)
		}
	}
	t.Run("Go", func(t *testing.T) {
		failsUpTo(t, 224, append(launcher(t, 4, "--virtual-hosts", "2"), goProgram(t))...)
	})
	t.Run("C", func(t *testing.T) {
		failsUpTo(t, 120, cProgram(t))
		failsUpTo(t, 224, append(launcher(t, 4), cProgram(t))...)
	})
}
