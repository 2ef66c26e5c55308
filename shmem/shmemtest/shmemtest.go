// Package shmemtest runs the PEs of a job inside a plain go test, with no launcher.
package shmemtest

import (
	"testing"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/inprocess"
	"github.com/farside/farside/shmem"
)

// Run calls f as each of n PEs, which are goroutines of the test, and returns
// when all have finished.
//
// The test fails, and stops, if a PE panics, misuses a call, calls t.Fatal or
// calls [shmem.PE.Exit] with a status other than zero. The other PEs then stop
// in the call that they are blocked in, and run their deferred functions.
//
// Unlike processes, these PEs share the test's variables. Under -race, barriers,
// collectives, locks and atomics order their accesses to those and to symmetric memory.
func Run(t testing.TB, n int, f func(*shmem.PE)) {
	t.Helper()
	err := inprocess.Run(n, inprocess.Options{}, func(pe *core.PE) error {
		f((*shmem.PE)(pe))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
