package trace_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/recording"
	"github.com/farside/farside/internal/observe/trace"
)

type line struct {
	Name, Cat string
	Ts, Dur   float64
	Args      struct {
		Target, Bytes, PEs int
		Complete           bool
	}
}

// record returns the events of one PE in a job so large that its tracks are small.
func record(t rapid.TB, path string, body func(*recording.Tool), progress func(done, total int) bool) ([]line, error) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	j, err := job.Create(1000, 1)
	check(err)
	defer j.Close()
	drain, err := trace.Start(j, path, trace.Limit{Bytes: 1 << 30})
	check(err)
	recorder, err := trace.Attach(j, 7)
	check(err)
	body(newTool(j, recorder))
	finished := drain.Finish(progress)
	text, err := os.ReadFile(path)
	check(err)
	var file struct{ TraceEvents []line }
	check(json.Unmarshal(text, &file))
	return slices.DeleteFunc(file.TraceEvents, func(l line) bool { return l.Name == "site" && l.Cat == "" }), finished
}

func newTool(j *job.Job, r *trace.Recorder) *recording.Tool {
	return &recording.Tool{Recorders: recording.Recorders{Trace: r}, Job: j}
}

func patient(int, int) bool { return true }

func TestEveryCallComesOnceAndInOrder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.json")
	rapid.Check(t, func(t *rapid.T) {
		counts := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 3, 10, 511, 512, 513, 1024, 1025}), 1, 3).Draw(t, "calls of each goroutine")
		name := rapid.StringMatching(`[a-z"\\<é\n]{1,20}`).Draw(t, "name")
		events, err := record(t, path, func(tracer *recording.Tool) {
			var all sync.WaitGroup
			for who, count := range counts {
				all.Go(func() {
					for i := range count {
						call := event.Tools{tracer}.Begin(event.Call{Category: event.Put, Name: name, Target: who, Bytes: i})
						event.Tools{tracer}.Begin(event.Call{Category: event.Sync, Name: "Within", Target: event.None, Bytes: event.None}).End()
						call.End()
					}
				})
			}
			all.Wait()
		}, patient)
		if err != nil || !events[len(events)-1].Args.Complete {
			t.Fatalf("the trace is incomplete: %v", err)
		}
		starts := make([]map[int]float64, len(counts))
		for who := range starts {
			starts[who] = map[int]float64{}
		}
		for _, e := range events {
			if e.Cat == "" {
				continue
			}
			if _, seen := starts[e.Args.Target][e.Args.Bytes]; seen || e.Name != name || e.Cat != "put" {
				t.Fatalf("unexpected: %+v", e)
			}
			starts[e.Args.Target][e.Args.Bytes] = e.Ts
		}
		for who, count := range counts {
			for i := range count {
				if start, found := starts[who][i]; !found || start < starts[who][i-1] {
					t.Fatalf("call %d of goroutine %d is missing or early", i, who)
				}
			}
		}
	})
}

func TestTimesAreMicroseconds(t *testing.T) {
	var inner, outer time.Duration
	events, _ := record(t, filepath.Join(t.TempDir(), "out.json"), func(tracer *recording.Tool) {
		before := time.Now()
		call := event.Tools{tracer}.Begin(event.Call{Category: event.Wait, Name: "Sleep", Target: event.None, Bytes: event.None})
		start := time.Now()
		time.Sleep(20 * time.Millisecond)
		inner = time.Since(start)
		call.End()
		outer = time.Since(before)
	}, patient)
	if got := time.Duration(events[1].Dur * 1000); got < inner*99/100 || got > outer*101/100 {
		t.Errorf("a call of %v to %v is shown as %v", inner, outer, got)
	}
}

func TestGivingUpLeavesAValidFileThatSaysSo(t *testing.T) {
	events, err := record(t, filepath.Join(t.TempDir(), "out.json"), func(tracer *recording.Tool) {
		for range 10 {
			event.Tools{tracer}.Begin(event.Call{Category: event.Put, Name: "Put", Target: 0, Bytes: 8}).End()
		}
	}, func(int, int) bool { return false })
	const all = 12 // with the PE's name and the trace's state; a slow machine may have written them by then
	if complete := len(events) == all; complete != events[len(events)-1].Args.Complete || complete != (err == nil) ||
		err != nil && !strings.Contains(err.Error(), "is incomplete: interrupted") {
		t.Errorf("got %+v and the error %v", events, err)
	}
}

func TestLastEventHasTheSizeOfTheJob(t *testing.T) {
	events, err := record(t, filepath.Join(t.TempDir(), "out.json"), func(*recording.Tool) {}, patient)
	if last := events[len(events)-1]; err != nil || last.Args.PEs != 1000 {
		t.Errorf("got %+v and the error %v", last, err)
	}
}

func TestRecordingDoesNotAllocate(t *testing.T) {
	_, _ = record(t, filepath.Join(t.TempDir(), "out.json"), func(tracer *recording.Tool) {
		if n := testing.AllocsPerRun(200, func() {
			defer event.Tools{tracer}.Begin(event.Call{Category: event.Put, Name: "Put", Target: 0, Bytes: 8}).End()
		}); n != 0 {
			t.Errorf("a call makes %v allocations", n)
		}
	}, patient)
}

func TestOneNameInTwoCategories(t *testing.T) {
	events, err := record(t, filepath.Join(t.TempDir(), "out.json"), func(tracer *recording.Tool) {
		event.Tools{tracer}.Begin(event.Call{Category: event.Get, Name: "Copy", Target: 0, Bytes: 8}).End()
		event.Tools{tracer}.Begin(event.Call{Category: event.Put, Name: "Copy", Target: 0, Bytes: 8}).End()
	}, patient)
	if err != nil || events[1].Cat != "get" || events[2].Cat != "put" {
		t.Errorf("got %+v and the error %v", events, err)
	}
}
