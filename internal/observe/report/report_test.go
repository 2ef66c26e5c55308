package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/observe/report"
	"github.com/farside/farside/internal/tools/must"
)

const known = `{"traceEvents":[
{"name":"process_name","ph":"M","pid":2,"args":{"name":"PE 2"}},
{"name":"barrier","cat":"sync","ph":"X","ts":400,"dur":600,"pid":0,"tid":0,"args":{}},
{"name":"put","cat":"put","ph":"X","ts":0,"dur":60,"pid":0,"tid":0,"args":{"target":1,"bytes":1024}},
{"name":"put","cat":"put","ph":"X","ts":100,"dur":40,"pid":0,"tid":0,"args":{"target":1,"bytes":2047}},
{"name":"malloc","cat":"memory","ph":"X","ts":0,"dur":50,"pid":1,"tid":1,"args":{"bytes":99999}},
{"name":"get","cat":"get","ph":"X","ts":100,"dur":20,"pid":1,"tid":1,"args":{"target":0,"bytes":1025}},
{"name":"sum","cat":"collective","ph":"X","ts":200,"dur":30,"pid":1,"tid":1,"args":{"bytes":256}},
{"name":"barrier","cat":"sync","ph":"X","ts":900,"dur":100,"pid":1,"tid":1,"args":{"unfinished":true}},
{"name":"trace_state","ph":"M","args":{"complete":true,"missed":0}}
]}`

const knownText = `3 PEs made 7 calls in 1 ms
Time        55% computing, 6% moving data, 36% waiting, 2% setup
Waiting     most on PE 0 (600 µs), least on PE 1 (130 µs)
Bytes       4 KiB in puts, gets and atomics, 256 B in collectives
Busiest     4 KiB from PE 0 to PE 1
Unfinished  barrier on PE 1

Costliest calls  Calls  Time    Mean    Longest  Bytes
barrier          2      700 µs  350 µs  600 µs   0 B
put              2      100 µs  50 µs   60 µs    3 KiB
malloc           1      50 µs   50 µs   50 µs    0 B
sum              1      30 µs   30 µs   30 µs    256 B
get              1      20 µs   20 µs   20 µs    1 KiB
`

type fataler interface{ Fatalf(string, ...any) }

func read(files ...io.Reader) (*report.Summary, error) {
	var input report.Input
	for _, file := range files {
		if err := input.Add(file); err != nil {
			return nil, err
		}
	}
	return input.Summary(), nil
}

func wantAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in\n%.5000s", want, text)
		}
	}
}

// finding returns the text of the finding with that topic, or nothing.
func finding(text, topic string) string {
	findings, _, _ := strings.Cut(text, "\n\n")
	_, rest, _ := strings.Cut(findings, "\n"+topic)
	line, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(line)
}

func show(t fataler, files ...io.Reader) (text, page string) {
	summary, err := read(files...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	var html strings.Builder
	if err := summary.WriteHTML(&html, "job.json"); err != nil {
		t.Fatalf("%v", err)
	}
	return summary.Text(), html.String()
}

type heatMaps struct {
	Group        int
	Bytes, Calls [][]int
}

func mapsOf(t fataler, page string) (maps heatMaps) {
	_, data, _ := strings.Cut(page, `id="traffic">`)
	if err := json.NewDecoder(strings.NewReader(data)).Decode(&maps); err != nil {
		t.Fatalf("%v", err)
	}
	return maps
}

func put(name string, from, to, bytes int) string {
	quoted, _ := json.Marshal(name) // takes any string
	return fmt.Sprintf(`{"name":%s,"cat":"put","ph":"X","ts":0,"dur":1,"pid":%d,"args":{"target":%d,"bytes":%d}}`, quoted, from, to, bytes)
}

func list(events ...string) io.Reader {
	return strings.NewReader("[" + strings.Join(events, ",") + "]")
}

func TestSumsUpKnownTraffic(t *testing.T) {
	text, page := show(t, strings.NewReader(known))
	if text != knownText {
		t.Errorf("got\n%s", text)
	}
	want := heatMaps{1, [][]int{{0, 4096, 0}, {0, 0, 0}, {0, 0, 0}}, [][]int{{0, 2, 0}, {1, 0, 0}, {0, 0, 0}}}
	if got := mapsOf(t, page); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, row := range []string{
		"<td>PE 0<td>3<td>300 µs (30%)<td>100 µs (10%)<td>600 µs (60%)<td>0 ns (0%)",
		"<td>256 B to &lt; 512 B<td>1<", "<td>512 B to &lt; 1 KiB<td>0<", "<td>1 KiB to &lt; 2 KiB<td>3<",
	} {
		if !strings.Contains(page, row) {
			t.Errorf("the page lacks %s", row)
		}
	}
	if outside := regexp.MustCompile(`src=|href=|url\(|@import`).FindString(page); outside != "" {
		t.Errorf("the page has %s", outside)
	}
}

func TestLayoutDoesNotMatter(t *testing.T) {
	var trace map[string]any
	if err := json.Unmarshal([]byte(known), &trace); err != nil {
		t.Fatal(err)
	}
	trace["a"], trace["z"] = map[string]any{"traceEvents": []int{1}}, nil
	sorted, _ := json.MarshalIndent(trace, "\r", "\t")
	bare, _ := json.Marshal(trace["traceEvents"])
	spelled := strings.NewReplacer(`"cat"`, `"c\u0061t"`, `"put"`, `"\u0070ut"`, "1024", "1.024e3", `"args":{}`, `"args":null`).Replace(known)
	for _, text := range [][]byte{sorted, bare, []byte(spelled)} {
		if got, _ := show(t, iotest.OneByteReader(bytes.NewReader(text))); got != knownText {
			t.Errorf("%s gives\n%s", text, got)
		}
	}
}

func TestEveryPrefixIsCutShort(t *testing.T) {
	for n := 1; n < len(known); n += 3 {
		if _, err := read(strings.NewReader(known[:n])); err == nil || !strings.HasPrefix(err.Error(), "cut short after") {
			t.Fatalf("%s: got %v", known[:n], err)
		}
	}
}

func TestSaysWhatIsNoTrace(t *testing.T) {
	changed := func(from, to string) string { return strings.Replace(known, from, to, 1) }
	for text, want := range map[string]string{
		" \n":                               "it is empty",
		"hello":                             "bad JSON at byte 0",
		"12 ":                               "the file does not start with {",
		`{"a":1}`:                           "it has no traceEvents",
		`{"traceEvents":{}}`:                "traceEvents does not start with [",
		`[1]`:                               "an event does not start with {",
		`[{"ph":"X","cat":"gpu"}]`:          "none of its events is a call",
		known + known:                       "more follows its end",
		changed(`"pid":0`, `"pid":4000000`): "event 2 has no PE's number as its pid",
		changed(`"ts":400`, `"ts":"noon"`):  "event 2 has no time",
		changed(`"args":{}`, `"args":{"site":[]}`):               "event 2 has no number as its site",
		changed(`"dur":600,`, `"dur":600;`):                      "the trace is damaged: bad JSON at byte 1",
		`[{"name":"site","ph":"M"}]`:                             "event 1 has no number as its id",
		`[{"name":"site","ph":"M","args":{"id":1,"stack":[7]}}]`: "event 1 has no list of frames",
		changed(`"dur":600`, `"dur":-1`):                         "event 2 has no duration",
		changed(`"target":1`, `"target":0.5`):                    "event 3 has no PE's number as its target",
		changed(`"bytes":1024`, `"bytes":-20`):                   "event 3 has no size",
	} {
		if _, err := read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSaysWhatItCannotKnow(t *testing.T) {
	wait := `{"name":"w","cat":"wait","ph":"X","ts":0,"dur":9,"pid":0,"tid":%d}`
	for want, trace := range map[string]io.Reader{
		"0 PEs made 0 calls\n":                    list(),
		"did not reach the end":                   list(`{"name":"trace_state","ph":"M","args":{"complete":false}}`),
		"1,200 calls could not be recorded":       list(`{"name":"trace_state","ph":"M","args":{"complete":false,"missed":1200}}`),
		"1 event other than calls":                list(put("p", 0, 0, 1), `{"ph":"i"}`),
		"several made calls on 1 PE":              list(fmt.Sprintf(wait, 1), fmt.Sprintf(wait, 2)),
		"0% computing, 0% moving data, 100% wait": list(fmt.Sprintf(wait, 1), fmt.Sprintf(wait, 2)),
	} {
		if text, page := show(t, trace); !strings.Contains(text, want) || !strings.Contains(page, strings.TrimSpace(want)) {
			t.Errorf("want %q in the page and in\n%s", want, text)
		}
	}
}

func TestStoppedTraceIsNeitherIncompleteNorUnfinished(t *testing.T) {
	text, _ := show(t, strings.NewReader(strings.Replace(known, `"complete":true`, `"complete":false,"limit":1048576`, 1)))
	wantAll(t, finding(text, "Stopped"), "1 MiB", "--profile", "FARSIDE_TRACE_SIZE")
	if finding(text, "Incomplete")+finding(text, "Unfinished") != "" {
		t.Errorf("got\n%s", text)
	}
}

func TestTrafficWithinAPEIsNeitherBusiestNorSkew(t *testing.T) {
	const much = 1 << 30
	state := `{"name":"process_name","ph":"M","pid":1},{"name":"process_name","ph":"M","pid":2}`
	for want, events := range map[string][]string{
		"":                           {put("p", 0, 0, much)},
		"8 B from PE 0 to PE 1":      {put("p", 0, 0, much), put("p", 0, 1, 8)},
		"8 B among PEs 0–1":          {put("p", 0, 0, much), put("p", 0, 1, 8), put("p", 1, 300, 4)},
		"9 B from PEs 0–1 to PE 300": {put("p", 0, 0, much), put("p", 0, 1, 8), put("p", 1, 300, 9)},
	} {
		text, _ := show(t, list(append(events, state)...))
		wantAll(t, finding(text, "Bytes"), "100% of the traffic stays within a PE")
		if finding(text, "Busiest") != want || finding(text, "Skew") != "" {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
}

func TestHeatMapsHoldEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rank := rapid.IntRange(0, 11)
		puts := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) [3]int {
			return [3]int{rank.Draw(t, "from"), rank.Draw(t, "to"), rapid.IntRange(0, 1<<40).Draw(t, "bytes")}
		}), 1, 40).Draw(t, "puts")
		checkHeatMap(t, 1, puts)
	})
}

// Each later rank makes the groups larger, after some traffic has been counted.
func TestLargeJobsAreGrouped(t *testing.T) {
	puts := [][3]int{{0, 0, 1}, {1, 0, 2}, {3, 255, 4}, {255, 254, 8}}
	checkHeatMap(t, 1, puts)
	checkHeatMap(t, 2, append(puts, [3]int{256, 1, 16}))
	checkHeatMap(t, 256, append(puts, [3]int{256, 1, 16}, [3]int{1000, 65535, 32}))
}

// checkHeatMap takes puts as source, target and bytes.
func checkHeatMap(t fataler, group int, puts [][3]int) {
	var events []string
	for _, p := range puts {
		events = append(events, put("p", p[0], p[1], p[2]))
	}
	_, page := show(t, list(events...))
	maps := mapsOf(t, page)
	for _, p := range puts {
		maps.Bytes[p[0]/group][p[1]/group] -= p[2]
		maps.Calls[p[0]/group][p[1]/group]--
	}
	for _, row := range append(maps.Bytes, maps.Calls...) {
		if maps.Group != group || slices.Min(row) != 0 || slices.Max(row) != 0 {
			t.Fatalf("in groups of %d, a row is off by %v", maps.Group, row)
		}
	}
}

type repeated struct {
	text string
	at   int
}

func (r *repeated) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.at:])
	r.at = (r.at + n) % len(r.text)
	return n, nil
}

func TestEventsTakeNoMemory(t *testing.T) {
	event := put("p", 1, 2, 8)
	allocations := func(events int) float64 {
		return testing.AllocsPerRun(1, func() {
			body := io.LimitReader(&repeated{text: event + ","}, int64(events*(len(event)+1)))
			if _, err := read(io.MultiReader(strings.NewReader("["), body, strings.NewReader(event+"]"))); err != nil {
				t.Fatal(err)
			}
		})
	}
	if few, many := allocations(1000), allocations(50000); many > few+20 {
		t.Errorf("%v allocations for many events, and %v for few", many, few)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(known)
	f.Add("[" + put("\x1b[2J", 300, 1, 0) + "]")
	for _, j := range []job{planted(3, 1), named("\x1b[2J<img>")} {
		f.Add(j.profile(0, j.size).String())
		f.Add(string(must.Get(io.ReadAll(j.trace(0, j.size)))))
	}
	f.Fuzz(func(t *testing.T, file string) {
		summary, err := read(strings.NewReader(file))
		if err != nil {
			if strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Errorf("got %q", err)
			}
			return
		}
		var page strings.Builder
		must.Do(summary.WriteHTML(&page, ""))
		must.Do(summary.WritePprof(io.Discard))
		if text := summary.Text(); !json.Valid([]byte(file)) || strings.Contains(text, "\x1b") || strings.Contains(page.String(), "<img") {
			t.Errorf("got\n%s", text)
		}
	})
}
