package report_test

import (
	"reflect"
	"strings"
	"testing"
)

func totals(given string) string {
	return `{"name":"collective_totals","ph":"M","pid":100000,"args":{"moving":50,"given":` + given + `}}`
}

func TestSumsUpCollectives(t *testing.T) {
	text, page := show(t, list(
		`{"name":"Exchange","cat":"collective","ph":"X","ts":0,"dur":60,"pid":100000,"args":{"bytes":100000}}`,
		`{"name":"Exchange","cat":"collective","ph":"X","ts":60,"dur":40,"pid":100000,"args":{"continued":true}}`,
		`{"name":"process_name","ph":"M","pid":100001}`, `{"name":"process_name","ph":"M","pid":100002}`,
		totals("[[0,2,10000,1],[2,1,80000,3]]"),
	))
	for _, want := range []string{
		"3 PEs made 1 call in", "50% moving data, 50% waiting", "78.1 KiB from PE 0 to PE 2",
		"PE 2 receives 89% of the bytes, 2.7 times the mean; PE 0 sends 100% of the bytes, 3 times the mean",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
	want := heatMaps{1, [][]int{{10000, 10000, 80000}, {0, 0, 0}, {0, 0, 0}}, [][]int{{1, 1, 3}, {0, 0, 0}, {0, 0, 0}}}
	if got := mapsOf(t, page); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRefusesBadRunsOfPEs(t *testing.T) {
	for _, given := range []string{"[[]]", "[7]", "[[-1,1,1,1]]", "[[65535,2,1,1]]", `[[0,1,"x",1]]`, "[[0,2,1,1],[1,1,1,1]]"} {
		if _, err := read(list(totals(given))); err == nil || !strings.Contains(err.Error(), "PEs") {
			t.Errorf("%s: got %v", given, err)
		}
	}
}
