package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/tools/must"
)

// A step is a call that each PE of a made-up job makes once. A put goes to the next PE.
type step struct {
	site.Site
	milliseconds func(rank int) int
}

type job struct {
	size  int
	steps []step
}

const jobTime, putBytes = 100 * time.Millisecond, 1024

func at(call, category string, stack ...site.Frame) site.Site {
	return site.Site{Call: call, Category: category, Stack: stack}
}

func frame(function, file string, line int) site.Frame {
	return site.Frame{Function: function, File: file, Line: line}
}

// apartFrom gives some PEs a time of their own.
func apartFrom(usual, theirs int, ranks ...int) func(int) int {
	return func(rank int) int {
		if slices.Contains(ranks, rank) {
			return theirs
		}
		return usual
	}
}

// planted has a wrapper with two callers, for one of which a PE is late, and two files of one name.
func planted(size, late int) job {
	wrapper := frame("example.com/heat/lib.Meet", "/src/lib/main.go", 7)
	return job{size, []step{
		{at("Barrier", "sync", wrapper, frame("main.step", "/src/heat/main.go", 42)), apartFrom(50, 2, late)},
		{at("Barrier", "sync", wrapper, frame("main.main", "/src/heat/main.go", 12)), apartFrom(10, 10)},
		{at("Put", "put", frame("main.spread", "/src/heat/halo.go", 9)), apartFrom(2, 30, late)},
	}}
}

// named has one name for every call, function and file.
func named(name string) job {
	f := frame(name, name, 1)
	return job{2, []step{
		{at(name, "collective", f, frame(name, name, 2)), apartFrom(50, 0, 1)},
		{at(name, "collective", f, site.Frame{Module: name}), apartFrom(20, 20)},
	}}
}

// profile returns the file of the PEs from first up to end.
func (j job) profile(first, end int) *bytes.Buffer {
	sum := profile.NewSum(j.size)
	for rank := first; rank < end; rank++ {
		pe := profile.PE{Rank: rank, Elapsed: jobTime, Threads: 1, Calls: uint64(len(j.steps))}
		for i, s := range j.steps {
			totals := profile.Totals{Calls: 1, Time: time.Duration(s.milliseconds(rank)) * time.Millisecond}
			if s.Category == "put" {
				totals.Bytes, pe.Moving = putBytes, pe.Moving+totals.Time
				sum.AddTraffic(rank, (rank+1)%j.size, 1, putBytes)
			} else if s.Waits() {
				totals.Waiting, pe.Waiting = totals.Time, pe.Waiting+totals.Time
			}
			sum.AddSite(fmt.Sprint(i), profile.Site{Site: s.Site, Totals: totals}.Of(rank))
		}
		sum.AddPE(pe)
	}
	var file bytes.Buffer
	must.Do(sum.Profile().Write(&file))
	return &file
}

// trace is profile for a trace. Each PE has ids of its own for the sites.
func (j job) trace(first, end int) io.Reader {
	var events []string
	for rank := first; rank < end; rank++ {
		for i, s := range j.steps {
			id, took, more := 1+rank*len(j.steps)+i, 1000*int64(s.milliseconds(rank)), ""
			if s.Category == "put" {
				more = fmt.Sprintf(`,"target":%d,"bytes":%d`, (rank+1)%j.size, putBytes)
			}
			events = append(events,
				fmt.Sprintf(`{"name":"site","ph":"M","args":{"id":%d,"stack":%s}}`, id, must.Get(json.Marshal(s.Stack))),
				fmt.Sprintf(`{"name":%s,"cat":%q,"ph":"X","ts":%d,"dur":%d,"pid":%d,"args":{"site":%d%s}}`,
					must.Get(json.Marshal(s.Call)), s.Category, int64(min(i, 1))*(jobTime.Microseconds()-took), took, 100000+rank, id, more))
		}
	}
	return list(events...)
}

const plantedText = `4 PEs made 12 calls in 100 ms
Time     43% computing, 9% moving data, 48% waiting, 0% setup
Waiting  most on PE 0 (60 ms), least on PE 2 (12 ms)
Late     PE 2 for Barrier at lib/main.go:7, by 48 ms in all (48% of the job)
Bytes    4 KiB in puts, gets and atomics, 0 B in collectives
Busiest  1 KiB from PE 0 to PE 1

Costliest lines                   Call     Calls  Time    Share  Bytes  Most on
lib/main.go:7 lib.Meet            Barrier  8      192 ms  48%
  from heat/main.go:42 main.step           4      152 ms  38%
  from heat/main.go:12 main.main           4      40 ms   10%
halo.go:9 main.spread             Put      4      36 ms   9.0%   4 KiB  PE 2 (83%)

Late for a collective               Call     Late by  Each call  Who
lib/main.go:7 from heat/main.go:42  Barrier  48 ms    48 ms      PE 2

Costliest calls  Calls  Time    Mean`

func TestProfilesAndTracesNameTheSameLinesAndPEs(t *testing.T) {
	j := planted(4, 2)
	var indented bytes.Buffer
	must.Do(json.Indent(&indented, j.profile(0, 4).Bytes(), "", "\t"))
	for name, files := range map[string][]io.Reader{
		"a profile": {j.profile(0, 4)}, "profiles": {j.profile(3, 4), j.profile(0, 3)}, "an indented profile": {&indented},
		"a trace": {j.trace(0, 4)}, "traces": {j.trace(3, 4), j.trace(0, 3)},
	} {
		text, page := show(t, files...)
		if !strings.HasPrefix(text, plantedText) || strings.Contains(text, "Longest") == strings.Contains(name, "profile") {
			t.Errorf("%s gives\n%s", name, text)
		}
		wantAll(t, page, `title="/src/lib/main.go:7 example.com/heat/lib.Meet"`, "<b>heat/main.go:42</b> main.step", `who">PE 2<td>48 ms`, "<td>1 KiB to &lt; 2 KiB<td>4<")
		if got := mapsOf(t, page).Bytes[3]; !slices.Equal(got, []int{putBytes, 0, 0, 0}) {
			t.Errorf("in %s, PE 3 sends %v", name, got)
		}
	}
}

func TestNamesOfFunctionsAreShort(t *testing.T) {
	for name, want := range map[string]string{
		"example.com/heat/grid.(*Grid[...]).Step.func1":      "grid.(*Grid[...]).Step.func1",
		"heat::Grid<std::pair<int, int> >::step(int, char*)": "heat::Grid::step",
		"Vector::operator/(double)":                          "Vector::operator/(double)",
		"Heat.<init>":                                        "Heat.<init>",
		strings.Repeat("a", 50) + strings.Repeat("é", 50):    strings.Repeat("a", 24) + "…" + strings.Repeat("é", 23),
	} {
		text, _ := show(t, job{1, []step{{at("Put", "put", frame(name, "a.c", 1)), apartFrom(5, 5)}}}.profile(0, 1))
		wantAll(t, text, "a.c:1 "+want+" ")
	}
}

func TestWhoIsLate(t *testing.T) {
	for _, c := range []struct {
		size int
		wait func(int) int
		want string
	}{
		{2, apartFrom(50, 0, 1), "PE 1 for"},
		{8, apartFrom(50, 0, 6, 3), "PEs 3, 6 for"},
		{20, apartFrom(50, 0, 1, 2, 3, 4, 5), "PEs 1, 2, 3, 4 and 1 more for"},
		{20, func(rank int) int { return rank % 2 * 50 }, "PEs 0, 2, 4, 6 and at least 4 more for"},
		{1, apartFrom(50, 50), ""},
		{8, func(rank int) int { return 50 + rank }, ""}, // all wait about as long
		{8, apartFrom(0, 50, 5), "PEs 0, 1, 2, 3 and 3 more for"},
	} {
		j := job{c.size, []step{{at("shmem_barrier_all", "sync"), c.wait}, {at("shmem_quiet", "sync"), apartFrom(20, 0, 0)}}}
		for _, file := range []io.Reader{j.profile(0, c.size), j.trace(0, c.size)} {
			text, _ := show(t, file)
			if got := finding(text, "Late "); !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") || strings.Contains(text, "Costliest lines") {
				t.Errorf("want %q in\n%s", c.want, text)
			}
		}
	}
}

func TestLatePEMayComeByAnotherLine(t *testing.T) {
	branch := func(line, milliseconds int) job {
		return job{12, []step{{at("Barrier", "sync", frame("f", "a.go", line)), apartFrom(milliseconds, milliseconds)}}}
	}
	first, others := branch(10, 1), branch(20, 50)
	for _, files := range [][]io.Reader{{first.profile(0, 1), others.profile(1, 12)}, {first.trace(0, 1), others.trace(1, 12)}} {
		text, _ := show(t, files...)
		wantAll(t, finding(text, "Late "), "PE 0 for Barrier at a.go:20, by 49 ms")
	}
}

func TestAllocatingAndFinalizingAreCollectives(t *testing.T) {
	for call, category := range map[string]string{"shmem_malloc": "memory", "SplitStrided": "team", "Finalize": "setup"} {
		j := job{20, []step{{at(call, category), apartFrom(50, 1, 17)}, {at("shmem_ctx_create", "team"), apartFrom(60, 0, 3)}}}
		for _, file := range []io.Reader{j.profile(0, j.size), j.trace(0, j.size)} {
			text, _ := show(t, file)
			wantAll(t, finding(text, "Late "), "PE 17 for "+call+", by 49 ms")
		}
	}
}

func TestLineWithMostBytesIsNotCrowdedOut(t *testing.T) {
	j := job{size: 2}
	for line := range 20 {
		j.steps = append(j.steps, step{at("Quiet", "sync", frame("f", "a.go", line)), apartFrom(3, 3)})
	}
	j.steps = append(j.steps, step{at("Put", "put", frame("f", "b.go", 1)), apartFrom(1, 1)})
	if text, _ := show(t, j.profile(0, 2)); strings.Count(text, "a.go") != 8 || !strings.Contains(text, "b.go:1") {
		t.Errorf("got\n%s", text)
	}
}

func TestCallWithNoSiteFollowsThePEsLast(t *testing.T) {
	const define, call = `{"name":"site","ph":"M","args":{"id":%d,"stack":[{"file":"A.java","line":%[1]d}]}}`,
		`{"name":"quiet","cat":"sync","ph":"X","ts":0,"dur":1,"pid":%d,"args":{"site":%d}}`
	events := []string{fmt.Sprintf(define, 1), fmt.Sprintf(define, 2)}
	for _, e := range [][2]int{{0, 1}, {0, 0}, {1, 0}, {0, 0}, {0, 2}, {0, 0}} {
		events = append(events, fmt.Sprintf(call, e[0], e[1]))
	}
	text, _ := show(t, list(events...))
	wantAll(t, strings.Join(strings.Fields(text), " "), "A.java:1 quiet 3 ", "A.java:2 quiet 2 ", "unknown quiet 1 ", "the lines of 50% of the calls are inferred")
}

func TestProfileOfTenThousandPEs(t *testing.T) {
	text, page := show(t, planted(10000, 7654).profile(0, 10000))
	wantAll(t, text, "10,000 PEs made 30,000 calls", "PE 7654 for Barrier", "least on PE 7654", "63 KiB among PEs 0–63")
	if maps := mapsOf(t, page); maps.Group != 64 || len(page) > 1<<20 {
		t.Errorf("the page has %d bytes, and groups of %d", len(page), maps.Group)
	}
}

func TestSaysWhatAProfileLacks(t *testing.T) {
	j := planted(4, 2)
	changed := func(from, to string) io.Reader {
		return strings.NewReader(strings.Replace(j.profile(0, 4).String(), from, to, 1))
	}
	bare := job{1, []step{{at("shmem_quiet", "sync", site.Frame{Module: "/bin/heat", Address: 0x12ab}), apartFrom(5, 5)}}}
	for want, file := range map[string]io.Reader{
		"the calls of 1 PE, first PE 3, are not": j.profile(0, 3),
		"did not reach the end":                  changed(`"complete":true`, `"complete":false`),
		"50% of the time in calls is estimated":  changed(`"most"`, `"estimated":114000000,"most"`),
		"the lines of 25% of the calls are":      changed(`"most"`, `"guessed":3,"most"`),
		"Barrier on PE 0":                        changed(`"threads"`, `"unfinished":"Barrier","threads"`),
		"compile with -g":                        bare.profile(0, 1),
		"0x12ab":                                 bare.trace(0, 1),
	} {
		text, page := show(t, file)
		wantAll(t, text, want)
		wantAll(t, page, want)
	}
}

func TestRefusesBadProfiles(t *testing.T) {
	j := planted(4, 2)
	whole := j.profile(0, 4).String()
	changed := func(from, to string) []io.Reader {
		return []io.Reader{strings.NewReader(strings.Replace(whole, from, to, 1))}
	}
	for want, files := range map[string][]io.Reader{
		"a profile of version 99":                changed(`:1,`, `:99,`),
		"the profile is damaged":                 changed(`"to":1`, `"to":4`),
		"it has PE 2, as another profile does":   {j.profile(0, 3), j.profile(2, 4)},
		"it is of a job of 5 PEs, not 4":         {j.profile(0, 3), planted(5, 0).profile(3, 5)},
		"is a trace, and the files before it":    {j.profile(0, 3), j.trace(3, 4)},
		"is a profile, and the files before it":  {j.trace(0, 3), j.profile(3, 4)},
		"if it is in pprof's format, use go too": {asPprof(j.profile(0, 4))},
	} {
		if _, err := read(files...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for n := 1; n < len(whole)-1; n += 7 {
		if _, err := read(strings.NewReader(whole[:n])); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("%s: got %v", whole[:n], err)
		}
	}
}

func asPprof(file io.Reader) *bytes.Buffer {
	var out bytes.Buffer
	must.Do(must.Get(read(file)).WritePprof(&out))
	return &out
}

func TestPprofHasEachSite(t *testing.T) {
	j := planted(4, 2)
	wantAll(t, fmt.Sprint(must.Get(pprof.Parse(asPprof(j.profile(0, 3)))).Comments), "4 PEs made", "Missing: the calls of 1 PE")
	for _, file := range []io.Reader{j.profile(0, 4), j.trace(0, 4)} {
		var got []string
		for _, sample := range must.Get(pprof.Parse(asPprof(file))).Sample {
			text := fmt.Sprint(sample.Value)
			for _, l := range sample.Location {
				text += fmt.Sprintf(" %s %s:%d", l.Line[0].Function.Name, l.Line[0].Function.Filename, l.Line[0].Line)
			}
			got = append(got, text)
		}
		if want := []string{
			"[4 0 152000000 152000000] Barrier :0 example.com/heat/lib.Meet /src/lib/main.go:7 main.step /src/heat/main.go:42",
			"[4 0 40000000 40000000] Barrier :0 example.com/heat/lib.Meet /src/lib/main.go:7 main.main /src/heat/main.go:12",
			"[4 4096 0 36000000] Put :0 main.spread /src/heat/halo.go:9",
		}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}
