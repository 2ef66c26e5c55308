package java_test

import (
	"regexp"
	"slices"
	"testing"
)

func TestBufferedOutputSurvivesTheJobsEnd(t *testing.T) {
	for how, stderr := range map[string]string{"global_exit": `^$`, "exit": `^farside: PE 0 exited with status 7.*\n$`} {
		got := run(t, 3, "", java(t, jar(t), "Unflushed", how))
		if got.Status != 7 || !slices.Equal(sortedLines(got.Stdout), []string{"PE 1\n", "PE 2\n"}) || !regexp.MustCompile(stderr).MatchString(got.Stderr) {
			t.Errorf("%s: %v", how, got)
		}
	}
}
