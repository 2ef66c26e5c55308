//go:build !race

package shmem_test

import (
	"testing"
	"time"

	"github.com/farside/farside/shmem"
)

// The race detector rightly calls a plain store against a wait a race, but
// OpenSHMEM programs rely on it.
func TestPlainPutWakesASleepingWait(t *testing.T) {
	oneSided(t, []int{2}, func(t *testing.T, pe *shmem.PE) {
		a := alloc[int](pe, 1)
		if pe.Rank() == 0 {
			time.Sleep(10 * time.Millisecond) // outlasts the waiter's spinning
			a.On(1).Set(0, 6)
			pe.Quiet()
		} else {
			equal(t, pe, "value", shmem.WaitUntil(a, 0, shmem.NE, 0), 6)
		}
	})
}
