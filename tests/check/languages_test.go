package check_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

// wantRaceOfStream wants just two lines named: those that end with the given comments.
func wantRaceOfStream(t *testing.T, r testjob.Result, source, stream, other string) {
	t.Helper()
	var want []int
	for i, line := range strings.Split(string(must.Get(os.ReadFile(source))), "\n") {
		if strings.HasSuffix(line, "// "+stream) || strings.HasSuffix(line, "// "+other) {
			want = append(want, i+1)
		}
	}
	if r.Status != statusRaces || len(want) != 2 || !slices.Equal(linesNamed(r, "(?:perhaps )?"+filepath.Base(source)), want) {
		t.Errorf("%s: want a race on the lines %v, got %v", stream, want, r)
	}
}

func TestLongStreamsInGo(t *testing.T) {
	t.Parallel()
	program := testjob.Build(t, "./gostreams")
	for _, flag := range []string{"--virtual-hosts=1", "--virtual-hosts=2", "--chaos=1"} {
		testjob.Run(t, 3, "--check", flag, program, "handovers").Output(t)
	}
	testjob.Run(t, 3, "--check", program, "streams").Output(t)
	for stream, other := range map[string]string{
		"puts": "reads", "quiets": "reads", "adds": "reads", "fetches": "reads", "gets": "writes", "neighbours": "writes", "later": "writes",
	} {
		wantRaceOfStream(t, testjob.Run(t, 3, "--check", program, stream), "gostreams/main.go", stream, other)
	}
}

func TestLongStreamsInJava(t *testing.T) {
	t.Parallel()
	const source = "testdata/Streams.java"
	run := func(lines string, args ...string) testjob.Result {
		return testjob.Run(t, 3, slices.Concat([]string{"--check"}, testjob.Java(t, source, "-Dshmem.lines="+lines), args)...)
	}
	run("some").Output(t)
	for stream, other := range map[string]string{"quiets": "reads", "own": "reads", "gets": "writes"} {
		r := run("some", stream)
		wantRaceOfStream(t, r, source, stream, other)
		if strings.Contains(r.Stderr, "(perhaps ") != strings.Contains(r.Stderr, "java -Dshmem.lines=all") {
			t.Errorf("%s: want advice just if a line is a guess, got %v", stream, r)
		}
	}
	r := run("all", "adds")
	wantRaceOfStream(t, r, source, "adds", "reads")
	if strings.Contains(r.Stderr, "perhaps") {
		t.Errorf("want no guess, got %v", r)
	}
}
