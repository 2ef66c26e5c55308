package bench_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/bench"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
)

func TestEveryRowGivesTheRightResult(t *testing.T) {
	for _, size := range []int{2, 3} {
		var names []string
		shmemtest.Run(t, size, func(pe *shmem.PE) {
			err := bench.Run(pe, func(string) bool { return true }, 200, func(r bench.Result) { names = append(names, r.Name) })
			if err != nil {
				t.Error(err)
			}
		})
		if !slices.Equal(names, bench.Names()) {
			t.Errorf("%d PEs: got rows %v", size, names)
		}
	}
}

// The direct path sits close to the inliner's budget, and loses most of its speed past it.
func TestDirectPathInlines(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-m", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, method := range []string{
		"(*Array[go.shape.int64]).On", "(*PE).Quiet",
		"Remote[go.shape.int64].At", "Remote[go.shape.int64].Set", "Remote[go.shape.int64].Put", "Remote[go.shape.int64].Get",
	} {
		if !slices.ContainsFunc(strings.Split(string(out), "\n"), func(line string) bool {
			return strings.HasPrefix(line, "./rows.go:") && strings.HasSuffix(line, "inlining call to shmem."+method)
		}) {
			t.Errorf("%s is not inlined", method)
		}
	}
}
