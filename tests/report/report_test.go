// Package report_test checks that a report points at the faults that programs were given.
package report_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// lineOf returns a pattern for the line of a source whose comment is that word.
func lineOf(source, word string) string {
	text := must.Get(os.ReadFile(source))
	before := text[:regexp.MustCompile(`/[/*] ` + word).FindIndex(text)[0]]
	return regexp.QuoteMeta(fmt.Sprintf("%s:%d", filepath.Base(source), 1+strings.Count(string(before), "\n")))
}

func wantMatches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("want `%s` in\n%s", pattern, text)
		}
	}
}

func wantFaults(t *testing.T, source string, args ...string) {
	t.Helper()
	text := testjob.Exec(t, exec.Command(testjob.Launcher(t), append([]string{"report"}, args...)...)).Output(t)
	wantMatches(t, text, `^`+lineOf(source, "late")+` .* PE 1$`, `^`+lineOf(source, "hot")+` .* 12,000 .* 93.8 KiB`)
}

func TestReportPointsAtPlantedFaults(t *testing.T) {
	for source, program := range map[string]func(*testing.T, string) []string{
		"planted/main.go":       func(t *testing.T, _ string) []string { return []string{testjob.Build(t, "./planted")} },
		"testdata/planted.c":    func(t *testing.T, source string) []string { return []string{compile(t, source)} },
		"testdata/Planted.java": func(t *testing.T, source string) []string { return testjob.Java(t, source) },
	} {
		for _, flags := range [][]string{{"--virtual-hosts=2", "--profile"}, {"--trace"}} {
			testjob.Parallel(t, filepath.Base(source)+flags[len(flags)-1], func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "out.json")
				args := append(append([]string{"run", "-n", "3"}, flags...), path)
				testjob.Exec(t, exec.Command(testjob.Launcher(t), append(args, program(t, source)...)...)).Output(t)
				wantFaults(t, source, path)
			})
		}
	}
}

func compile(t *testing.T, source string) string {
	return testjob.Compile(t, "oshcc", "-g", "-O2", source)
}

func TestFilesOfTwoHostsMakeOneReportForPprof(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "mpiexec.hydra")
	const source = "testdata/planted.c"
	stem := filepath.Join(t.TempDir(), "out")
	cmd := exec.Command("mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1:1,127.0.0.2:2", "-n", "3", compile(t, source))
	cmd.Env = append(cmd.Environ(), "FARSIDE_PROFILE="+stem+".json", "FARSIDE_NETWORK=lo")
	testjob.Exec(t, cmd).Output(t)
	wantFaults(t, source, stem+".json", stem+".pe1.json", "--pprof", stem+".pprof")
	listing := testjob.Do(t, "go", "tool", "pprof", "-sample_index=calls", "-list=main", stem+".pprof")
	wantMatches(t, listing, ` 12000 .*/\* hot \*/$`, ` 6 .*/\* late \*/$`)
}
