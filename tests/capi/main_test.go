// Package capi_test runs C programs against an installed copy of the library.
package capi_test

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// command returns what runs a program, with its arguments, as n PEs. Every job here starts from it.
func command(t *testing.T, n int, flags []string, program ...string) *exec.Cmd {
	t.Helper()
	args := slices.Concat([]string{"run", "-n", strconv.Itoa(n)}, testjob.LauncherFlags(), flags, program)
	return exec.Command(testjob.Tool(t, "farside"), args...)
}

func run(t *testing.T, n int, program ...string) testjob.Result {
	t.Helper()
	return testjob.Start(t, command(t, n, nil, program...)).Wait()
}

func sortedLines(text string) []string {
	return slices.Sorted(strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n"))
}

// wantSameNames reports what only one of two lists has.
func wantSameNames(t *testing.T, got, want []string) {
	t.Helper()
	const inGot, inWant = 1, 2
	where := map[string]int{}
	for _, name := range got {
		where[name] |= inGot
	}
	for _, name := range want {
		where[name] |= inWant
	}
	for name, found := range where {
		switch found {
		case inGot:
			t.Errorf("%s is unexpected", name)
		case inWant:
			t.Errorf("%s is missing", name)
		}
	}
}
