package main

import (
	"os/exec"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func TestEveryPrimeArrivesOnce(t *testing.T) {
	for _, workers := range []string{"1", "3"} {
		got := testjob.Exec(t, exec.Command(testjob.Build(t, "."), "-below", "1000000", "-workers", workers)).Output(t)
		if want := "78498 primes below 1000000, with the sum 37550402023\n"; got != want {
			t.Errorf("%s workers: got %q, want %q", workers, got, want)
		}
	}
}
