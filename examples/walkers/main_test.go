package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// model walks one walker after the other, with no checkpoint.
func model(walkers, steps int) string {
	seen, squares := map[point]bool{}, 0
	for id := range walkers {
		w := walker{ID: uint64(id)}
		for step := range steps {
			w.move(step)
			seen[w.At] = true
			squares += int(w.At.X*w.At.X + w.At.Y*w.At.Y)
		}
	}
	total := walkers * steps
	return fmt.Sprintf("%d visits to %d points, at a mean square distance of %.6f\n", total, len(seen), float64(squares)/float64(total))
}

func TestResumesAtAnySize(t *testing.T) {
	path, note := filepath.Join(t.TempDir(), "walk.saved"), ""
	for i, n := range []int{2, 5, 1, 3} {
		steps := 25 * (i + 1)
		got := testjob.Run(t, n, testjob.Build(t, "."), "-checkpoint", path, "-walkers=4", "-every=10", "-steps", strconv.Itoa(steps))
		if want := (testjob.Result{Stdout: model(4, steps), Stderr: note}); got != want {
			t.Fatalf("%d PEs: got %v\nwant %v", n, got, want)
		}
		note = fmt.Sprintf("walkers: resuming after step %d\n", steps)
	}
}

func TestOwnErrorIsNotRestarted(t *testing.T) {
	path := testjob.WriteFile(filepath.Join(t.TempDir(), "walk.saved"), "no checkpoint")
	testjob.Run(t, 3, "--restarts=2", testjob.Build(t, "."), "-checkpoint", path).WantFailure(t, `shmem: PE \d: dist.Load: .*walk.saved.*`)
}
