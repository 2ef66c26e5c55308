package main

import (
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func TestAnyJobFindsThreeHalvesOfKT(t *testing.T) {
	alone := testjob.Run(t, 1, testjob.Build(t, ".")).Output(t)
	if !strings.Contains(alone, "mean energy 1.50 kT") {
		t.Errorf("got\n%s", alone)
	}
	if got := testjob.Run(t, 5, testjob.Build(t, ".")).Output(t); got != alone {
		t.Errorf("5 PEs gave\n%s\nand one gave\n%s", got, alone)
	}
}
