package java_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestBufferedOutputSurvivesTheJobsEnd(t *testing.T) {
	t.Parallel()
	for how, stderr := range map[string]string{"global_exit": `^$`, "exit": `^farside: PE 0 exited with status 7.*\n$`} {
		got := testjob.Run(t, 3, java(t, jar(t), "Unflushed", how)...)
		if got.Status != 7 || !slices.Equal(testjob.SortedLines(got.Stdout), []string{"PE 1", "PE 2"}) || !regexp.MustCompile(stderr).MatchString(got.Stderr) {
			t.Errorf("%s: %v", how, got)
		}
	}
}
