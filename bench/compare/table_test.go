package main

import (
	"strings"
	"testing"
)

func TestTableGivesRatiosAndTheirGeometricMean(t *testing.T) {
	ours := newContender(`ours=printf 'row ns/op\na 1\nb 10\n'`)
	peer := newContender(`peer=printf 'a 2\nb 80\nc 5\n'`)
	for _, c := range []*contender{ours, peer} {
		if err := c.run(""); err != nil {
			t.Fatal(err)
		}
	}
	got := strings.Join(strings.Fields(table(ours, peer)), " ")
	for _, want := range []string{"| a | 1.0 | 2.0 | 2.00 |", "| b | 10.0 | 80.0 | 8.00 |", "| geometric mean | | | 4.00 |"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}

func TestKindsAreReportedApart(t *testing.T) {
	ours, peer := newContender("ours="), newContender("peer=")
	for row, times := range map[string][2]float64{"g/8/one": {4, 2}, "get/512/one": {8, 1}, "p/8/one": {1, 100}, "get/65536/one*": {3, 9}, "ptr/8/one": {1, 1}} {
		ours.record(row, times[0])
		peer.record(row, times[1])
	}
	got := strings.Join(strings.Fields(kindsTable(ours, peer)), " ")
	const want = "| round trips | 2 | 0.25 | 0.12 | get/512/one | 4 | | streams | 1 | 100.00 | 100.00 | p/8/one | -99 | | bulk transfers | 1 | 3.00 | 3.00 | get/65536/one* | -6 |"
	if !strings.HasSuffix(got, want) {
		t.Errorf("got %s", got)
	}
}

func TestFailingCommandIsAnError(t *testing.T) {
	if err := newContender("x=false").run(""); err == nil {
		t.Error("no error")
	}
}
