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

func TestFailingCommandIsAnError(t *testing.T) {
	if err := newContender("x=false").run(""); err == nil {
		t.Error("no error")
	}
}
