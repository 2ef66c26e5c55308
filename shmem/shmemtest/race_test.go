//go:build race

package shmemtest_test

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
)

// A race fails the whole test binary, so it takes place in a child.
func TestTheDetectorSeesAMissingBarrier(t *testing.T) {
	const inChild = "SHMEMTEST_RACE_CHILD"
	if os.Getenv(inChild) != "" {
		shmemtest.Run(t, 2, func(pe *shmem.PE) {
			a := must(shmem.Alloc[int](pe, 1))
			pe.Barrier()
			a.On(0).Set(0, pe.Rank())
			pe.Barrier()
		})
		return
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$", "-test.count=20")
	child.Env = append(os.Environ(), inChild+"=1")
	output, _ := child.CombinedOutput()
	match(t, string(output), `(?s)WARNING: DATA RACE.*race_test\.go`)
}
