package shmemtest_test

import (
	"fmt"
	"testing"

	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
)

// exampleT stands for a test's *testing.T, which Go does not give to an example.
type exampleT struct{ testing.TB }

func (exampleT) Helper()           {}
func (exampleT) Failed() bool      { return false }
func (exampleT) Fatal(args ...any) { panic(fmt.Sprint(args...)) }

// Each PE writes its rank to the next one. The PEs share the test's variables,
// so they can leave their results there.
func ExampleRun() {
	t := exampleT{} // in a test, its *testing.T
	received := make([]int, 3)
	shmemtest.Run(t, 3, func(pe *shmem.PE) {
		a, err := shmem.Alloc[int](pe, 1)
		if err != nil {
			t.Fatal(err)
		}
		a.On((pe.Rank()+1)%pe.Size()).Set(0, pe.Rank())
		pe.Barrier()
		received[pe.Rank()] = a.Local()[0]
	})
	fmt.Println(received)
	// Output: [2 0 1]
}

// Without the Fence, chaos would let the flag overtake the message in some rounds.
func ExampleChaos() {
	t := exampleT{} // in a test, its *testing.T
	stale := 0
	shmemtest.Run(t, 2, func(pe *shmem.PE) {
		const message, ready = 0, 1
		a, err := shmem.Alloc[int](pe, 2)
		if err != nil {
			t.Fatal(err)
		}
		for round := 1; round <= 20; round++ {
			if pe.Rank() == 0 {
				a.On(1).Set(message, round)
				pe.Fence()
				shmem.Store(a.On(1), ready, round)
			} else {
				shmem.WaitUntil(a, ready, shmem.EQ, round)
				if a.Local()[message] != round {
					stale++
				}
			}
			pe.Barrier()
		}
	}, shmemtest.Chaos(1))
	fmt.Println(stale, "stale messages")
	// Output: 0 stale messages
}
