package trace_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/trace"
	"github.com/farside/farside/internal/tools/must"
)

// The drain judges the size of events by the first few that it finds, which mislead it both ways here.
func TestLimitHoldsWhateverTheEventsSizes(t *testing.T) {
	const limit, calls = 256 << 10, 20000
	long := strings.Repeat("x", 100)
	for _, names := range [][2]string{{"p", "p"}, {"p", long}, {long, "p"}} {
		path, j := filepath.Join(t.TempDir(), "out.json"), must.Get(job.Create(1000, 1))
		defer j.Close()
		notices, refusals := 0, 0
		drain := must.Get(trace.Start(j, path, trace.Limit{Bytes: limit, Say: func(string) { notices++ }}))
		waiter := event.Tools{newTool(j, must.Get(trace.Attach(j, 1)))}
		putter := newTool(j, must.Get(trace.Attach(j, 0)))
		putter.Stopped = func() { refusals++ }
		tools := event.Tools{putter}
		barrier := waiter.Begin(event.Call{Category: event.Sync, Name: "Barrier", Target: event.None, Bytes: event.None})
		for i := range calls {
			tools.Begin(event.Call{Category: event.Put, Name: names[min(i%512/8, 1)], Target: 1, Bytes: i}).End()
		}
		barrier.End()
		must.Do(drain.Finish(patient))

		text, puts, barriers := must.Get(os.ReadFile(path)), 0, 0
		var file struct{ TraceEvents []line }
		must.Do(json.Unmarshal(text, &file))
		for _, e := range file.TraceEvents {
			if e.Cat == "put" && e.Args.Bytes != puts {
				t.Fatalf("call %d follows %d others", e.Args.Bytes, puts)
			}
			puts, barriers = puts+strings.Count(e.Cat, "put"), barriers+strings.Count(e.Cat, "sync")
		}
		if len(text) > limit || len(text) < limit/3 || notices != 1 || barriers != 1 || refusals < calls/2 {
			t.Errorf("%d bytes, %d notices, %d barriers, and %d calls that were not recorded", len(text), notices, barriers, refusals)
		}
	}
}
