package main

import (
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func TestSquares(t *testing.T) {
	for n, want := range map[int]string{1: "[0]\n", 2: "[0 1]\n", 4: "[0 1 4 9]\n", 7: "[0 1 4 9 16 25 36]\n"} {
		if got := testjob.Run(t, n, testjob.Build(t, ".")).Output(t); got != want {
			t.Errorf("%d PEs: got %q, want %q", n, got, want)
		}
	}
}
