package java_test

import (
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// In all but the first, PE 1 ends while PE 0 waits for ever.
func TestEndings(t *testing.T) {
	t.Parallel()
	for how, want := range map[string]struct {
		status         int
		stdout, stderr string
	}{
		"hook":        {0, "hook\nhook\n", `^$`},
		"throw":       {1, "hook of PE 1\n", `(?s)^Exception in thread "main" java.lang.ArithmeticException: on purpose\n.*PE 1 exited with status 1`},
		"throw_hook":  {1, strings.Repeat("IllegalStateException\n", 3), `(?s)on purpose\n.*PE 1 exited with status 1`},
		"exit":        {7, "hook of PE 1\n", `^farside: PE 1 exited with status 7.*\n$`},
		"global_exit": {0, "", `^$`},
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			got := testjob.Run(t, 2, java(t, jar(t), "Endings", how)...)
			if got.Status != want.status || got.Stdout != want.stdout || !regexp.MustCompile(want.stderr).MatchString(got.Stderr) {
				t.Errorf("want %+v, got %v", want, got)
			}
		})
	}
}

func TestInterruptRunsEveryHook(t *testing.T) {
	t.Parallel()
	job := testjob.Start(t, testjob.Command(t, 2, java(t, jar(t), "Endings", "interrupt")...))
	job.ReadLine()
	if err := job.Cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	got := job.Wait()
	if got.Status == 0 || !slices.Equal(testjob.SortedLines(got.Stdout), []string{"hook of PE 0", "hook of PE 1", "ready"}) {
		t.Error(got)
	}
}
