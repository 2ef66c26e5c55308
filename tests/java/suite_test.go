package java_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestSuite(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		pes         int
		flags, line string
	}{
		"one PE, and every method is called": {1, "", "Suite coverage"},
		"two PEs with JNI checked":           {2, "", "-Xcheck:jni Suite"},
		"three PEs":                          {3, "", "Suite"},
		"virtual hosts with JNI checked":     {3, "--virtual-hosts 2", "-Xcheck:jni Suite"},
	} {
		t.Run(name, func(t *testing.T) {
			got := testjob.Run(t, c.pes, append(strings.Fields(c.flags), javaWithJUnit(t, strings.Fields(c.line)...)...)...)
			// The library explains the job's first failure to allocate.
			got.Stderr = regexp.MustCompile(`(?m)^shmem: .*not enough memory.*\n`).ReplaceAllString(got.Stderr, "")
			if !regexp.MustCompile(`^passed \d\d+ tests\n$`).MatchString(got.Output(t)) {
				t.Error(got)
			}
		})
	}
}

func TestExamples(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(examples + "/*.java") // the pattern is valid
	line := java(t, jar(t), "Endings", "examples")
	for _, file := range files {
		line = append(line, strings.TrimSuffix(filepath.Base(file), ".java"))
	}
	const want = `Hello from PE 0 of 2
Hello from PE 1 of 2
My neighbour has [2, 4, 6, 8]
No start below 10000 takes more than 261 steps
PE 1 hears that lunch is at noon
The baton is back after 6 hops
[0, 1]
[0, 10]
`
	if got := testjob.Run(t, 2, line...).Output(t); !slices.Equal(testjob.SortedLines(got), testjob.SortedLines(want)) {
		t.Errorf("got:\n%swant in any order:\n%s", got, want)
	}
}
