// Package check_test tests --check with real processes.
package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/pairs"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

const statusRaces = 66

// linesNamed returns the lines of a file that reports name for an access, in order and once each.
func linesNamed(r testjob.Result, file string) (lines []int) {
	for _, found := range regexp.MustCompile(`(?m)^  .* \(`+file+`:(\d+)\)(?:$| races with|, in the memory)`).FindAllStringSubmatch(r.Stderr, -1) {
		lines = append(lines, must.Get(strconv.Atoi(found[1])))
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

var caseStart = regexp.MustCompile(`^(?:CASE|HAND_OVER)\((\w+)`)

// casesOf returns the marked lines of each case in a source. See testdata/case.h.
func casesOf(source string) map[string][]int {
	cases, name := map[string][]int{}, ""
	for i, line := range strings.Split(string(must.Get(os.ReadFile(source))), "\n") {
		if found := caseStart.FindStringSubmatch(line); found != nil {
			name = found[1]
			cases[name] = nil
		}
		if strings.HasSuffix(line, "/* races */") {
			cases[name] = append(cases[name], i+1)
		}
	}
	return cases
}

func TestCases(t *testing.T) {
	t.Parallel()
	for _, build := range []string{
		"gcc calls.c -O0", "gcc calls.c -O2", "clang calls.c -O0", "g++ threads.cc -O2", "clang++ threads.cc -O0 -std=c++17",
		"gcc openmp.c -O2 -fopenmp", "clang openmp.c -O0 -fopenmp", "gcc annotations.c -O2", "clang annotations.c -O0",
		"gcc gathered.c -O2",
	} {
		testjob.Parallel(t, build, func(t *testing.T) {
			words := strings.Fields(build)
			source := "testdata/" + words[1]
			program := testjob.CompileWith(t, words[0], append(words[2:], "--check", source)...)
			runCases(t, source, program, build == "gcc calls.c -O0")
		})
	}
}

// runCases wants just the marked lines named, and no report once they are mended.
func runCases(t *testing.T, source, program string, overHosts bool) {
	for name, want := range casesOf(source) {
		pes, line := 2, []string{"-x", "CASE=" + name, program}
		if strings.HasSuffix(name, "for_three") {
			pes = 3
		}
		if overHosts && !strings.HasSuffix(name, "by_pointer") {
			line = append([]string{"--virtual-hosts=2"}, line...)
		}
		t.Run(name, func(t *testing.T) {
			if want != nil {
				if r := testjob.Run(t, pes, line...); r.Status != statusRaces || !slices.Equal(linesNamed(r, filepath.Base(source)), want) {
					t.Errorf("want races on the lines %v, got %v", want, r)
				}
			}
			testjob.Run(t, pes, append([]string{"-x", "FIXED=1"}, line...)...).Output(t)
		})
	}
}

func TestChaosPairsInGo(t *testing.T) {
	t.Parallel()
	program := testjob.Build(t, "./program")
	for i, pair := range pairs.All {
		t.Run(pair.Name, func(t *testing.T) {
			hosts := fmt.Sprint("--virtual-hosts=", min(1+i%2, pair.PEs))
			testjob.Run(t, pair.PEs, "--check", hosts, program, pair.Name, "fixed").Output(t)
			if r := testjob.Run(t, pair.PEs, "--check", hosts, program, pair.Name); pair.Races() != (r.Status == statusRaces) {
				t.Errorf("whether it races is %t, but got %v", pair.Races(), r)
			}
		})
	}
}

func TestGoIdiomsRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--virtual-hosts=1", "--virtual-hosts=2", "--chaos=1", "--trace=" + t.TempDir() + "/trace.json"} {
		testjob.Run(t, 2, "--check", flag, testjob.Build(t, "./program"), "idioms").Output(t)
	}
}

func TestGoCallsThatRace(t *testing.T) {
	t.Parallel()
	for _, call := range []string{"Broadcast", "CollectInto", "AllToAllStrided", "Exchange", "StorePlain", "Free", "GetNBI", "StartReduce", "Set", "Put"} {
		r := testjob.Run(t, 2, "--check", testjob.Build(t, "./program"), call)
		if r.Status != statusRaces || !regexp.MustCompile(`(?m)^  PE \d: `+strings.Replace(call, "Broadcast", "At", 1)+` .* \(faults.go:\d+\)\n +called from `).MatchString(r.Stderr) {
			t.Errorf("%s: got %v", call, r)
		}
	}
}

func TestJava(t *testing.T) {
	t.Parallel()
	line := append([]string{"--check"}, testjob.Java(t, "testdata/Mail.java")...)
	testjob.Run(t, 2, append(line, "fixed")...).Output(t)
	if r := testjob.Run(t, 2, line...); r.Status != statusRaces || !slices.Equal(linesNamed(r, "Mail.java"), casesOf("testdata/Mail.java")[""]) {
		t.Errorf("got %v", r)
	}
}

func TestJavaPutAfterResize(t *testing.T) {
	t.Parallel()
	testjob.Run(t, 2, append([]string{"--check"}, testjob.Java(t, "testdata/Resize.java")...)...).Output(t)
}

func TestCallsAloneInC(t *testing.T) {
	t.Parallel()
	for file, seen := range map[string][]string{
		"calls.c": {"two_puts", "fence_for_three", "reduction_writes_its_dest", "lock", "unlike_atomics"},
		"gathered.c": {
			"stream_to_itself_for_three", "quiet_after_a_second_thread_starts_for_three", "streams_of_idle_threads_for_three",
			"fence_covers_a_stream_of_the_first_thread_for_three",
		},
	} {
		program, cases := testjob.CompileWith(t, "cc", "-g", "-pthread", "testdata/"+file), casesOf("testdata/"+file)
		for name := range cases {
			testjob.Run(t, 2+strings.Count(name, "for_three"), "--check", "-x", "CASE="+name, "-x", "FIXED=1", program).Output(t)
		}
		for _, name := range seen {
			if r := testjob.Run(t, 2+strings.Count(name, "for_three"), "--check", "-x", "CASE="+name, program); !slices.Equal(linesNamed(r, file), cases[name]) {
				t.Errorf("%s: want races on the lines %v, got %v", name, cases[name], r)
			}
		}
	}
}

func TestCExamplesRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	for _, source := range must.Get(filepath.Glob("../../examples/c/*.c")) {
		testjob.Run(t, 3, testjob.Compile(t, "oshcc", "--check", "-O2", source)).Output(t)
	}
}
