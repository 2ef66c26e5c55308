// Package trace_test checks traces and probes against programs whose traffic is known.
package trace_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func goProgram(t *testing.T) string { return testjob.Build(t, "./program") }

func cProgram(t *testing.T) string {
	return testjob.Compile(t, "oshcc", "-g", "-O1", "-pthread", "testdata/program.c")
}

type event struct {
	Name, Cat, Ph string
	Ts, Dur       float64
	Pid, Tid      int
	Args          struct {
		Target, Bytes                   *int
		Name                            string
		ID, Site                        int
		Stack                           []site.Frame
		Version, Limit                  int
		Unfinished, Complete, Continued bool
		Moving                          float64
		Given                           [][4]int
	}
}

func (e event) rank() int { return e.Pid - 100000 }

// describe leaves out the times, and gives the target as a distance from the PE.
func (e event) describe(size int) string {
	text := e.Cat + " " + e.Name
	if e.Args.Target != nil {
		text += fmt.Sprintf(" +%d", (*e.Args.Target-e.rank()+size)%size)
	}
	if e.Args.Bytes != nil {
		text += fmt.Sprintf(" %dB", *e.Args.Bytes)
	}
	if e.Args.Unfinished {
		text += " unfinished"
	}
	return text
}

// A timeline is a trace's calls by PE, in order.
type timeline struct {
	calls    map[int][]event
	totals   map[int]event // of collectives
	stacks   map[int][]site.Frame
	complete bool
	limit    int
}

func parse(path string) (timeline, error) {
	var file struct{ TraceEvents []event }
	text, err := os.ReadFile(path)
	if err := cmp.Or(err, json.Unmarshal(text, &file)); err != nil {
		return timeline{}, err
	}
	if lines := strings.Count(string(text), "\n"); lines != len(file.TraceEvents)+2 {
		return timeline{}, fmt.Errorf("%d events are on %d lines", len(file.TraceEvents), lines)
	}
	slices.SortStableFunc(file.TraceEvents, func(a, b event) int { return cmp.Compare(a.Ts, b.Ts) })
	l, names, ends := timeline{calls: map[int][]event{}, totals: map[int]event{}, stacks: map[int][]site.Frame{}}, map[int]string{}, map[int]float64{}
	for _, e := range file.TraceEvents {
		switch {
		case e.rank() < 0 || e.Ph == "X" && e.Tid == 0:
			return l, fmt.Errorf("%+v has no PE's pid or tid", e)
		case e.Name == "trace_state" && e.Args.Version == 2:
			l.complete, l.limit = e.Args.Complete, e.Args.Limit
		case e.Name == "process_name" && e.Ph == "M":
			names[e.rank()] = e.Args.Name
		case e.Name == "site" && e.Ph == "M":
			l.stacks[e.Args.ID] = e.Args.Stack
		case e.Name == "collective_totals" && e.Ph == "M":
			l.totals[e.rank()] = e
		case e.Ph != "X" || e.Ts <= 0 || e.Dur < 0 || e.Ts < ends[e.Tid]-0.0005:
			return l, fmt.Errorf("%+v is malformed, or overlaps the call before it", e)
		case e.Args.Site != 0 && l.stacks[e.Args.Site] == nil:
			return l, fmt.Errorf("%+v has a site that is not defined", e)
		default:
			l.calls[e.rank()], ends[e.Tid] = append(l.calls[e.rank()], e), e.Ts+e.Dur
		}
	}
	for rank := range l.calls {
		if names[rank] != "PE "+strconv.Itoa(rank) {
			return l, fmt.Errorf("PE %d is named %q", rank, names[rank])
		}
	}
	return l, nil
}

func read(t *testing.T, path string) timeline {
	t.Helper()
	l, err := parse(path)
	if err != nil || !l.complete {
		t.Fatalf("%s: complete: %t, error: %v", path, l.complete, err)
	}
	return l
}

// awaitCall waits until the file of a running job shows a PE in a call.
func awaitCall(t *testing.T, path string, rank int, name string) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		l, _ := parse(path) // it may be missing, or half written
		if slices.ContainsFunc(l.calls[rank], func(e event) bool { return e.Name == name && e.Args.Unfinished }) {
			if l.complete {
				t.Error("the trace of a running job is marked as complete")
			}
			return
		}
	}
	t.Fatalf("the trace never showed PE %d in %s", rank, name)
}

// wantCalls checks the calls of one PE, given as a list with commas.
func (l timeline) wantCalls(t *testing.T, rank, size int, want string) {
	t.Helper()
	var calls []string
	for _, e := range l.calls[rank] {
		calls = append(calls, e.describe(size))
	}
	if got, want := strings.Join(calls, ", "), strings.Join(strings.Fields(want), " "); got != want {
		t.Errorf("PE %d:\n got %s\nwant %s", rank, got, want)
	}
}

func (l timeline) wantOfAll(t *testing.T, size int, want string) {
	t.Helper()
	if len(l.calls) != size {
		t.Errorf("the trace has PEs %v in a job of %d", slices.Sorted(maps.Keys(l.calls)), size)
	}
	for rank := range size {
		l.wantCalls(t, rank, size, want)
	}
}

// launched returns a command that traces n PEs, and the file. Flags may come before the program.
func launched(t *testing.T, n int, args ...string) (*exec.Cmd, string) {
	path := filepath.Join(t.TempDir(), "out.json")
	return exec.Command(testjob.Launcher(t), append([]string{"run", "-n", strconv.Itoa(n), "--trace", path}, args...)...), path
}

// byVariable is launched for any other command, which finds farside on its PATH.
func byVariable(t *testing.T, args ...string) (*exec.Cmd, string) {
	path, cmd := filepath.Join(t.TempDir(), "out.json"), exec.Command(args[0], args[1:]...)
	cmd.Env = append(cmd.Environ(), "FARSIDE_TRACE="+path, "PATH="+filepath.Dir(testjob.Launcher(t))+":"+os.Getenv("PATH"))
	return cmd, path
}
