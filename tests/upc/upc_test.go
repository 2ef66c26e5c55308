// Package upc_test runs the atomics as real processes, in Go and in C, and reads their machine code.
package upc_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/upc"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func TestContentionBetweenProcesses(t *testing.T) {
	t.Parallel()
	const want = "[99 0 7] [30001.5 -60003 60002] 60003 links\n" // from 3 times 20,001 rounds
	if got := testjob.Run(t, 3, testjob.Build(t, "./contend")).Output(t); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestC(t *testing.T) {
	t.Parallel()
	program := testjob.Compile(t, "oshcc", "testdata/atomics.c")
	t.Run("valid pairs", func(t *testing.T) {
		if got := testjob.Run(t, 3, program).Output(t); got != "153 pairs\n" {
			t.Errorf("got %q", got)
		}
	})
	t.Run("invalid pairs", func(t *testing.T) {
		for _, info := range upc.Types() {
			for op := range (upc.AtomicOps &^ info.Type.AtomicOps()).All() {
				cmd := exec.Command(program, fmt.Sprint(int(info.Type)), fmt.Sprint(int(op)))
				testjob.Exec(t, cmd).WantFailure(t, fmt.Sprintf(
					"shmem: PE 0: upc_all_atomicdomain_alloc: UPC_%s is not an atomic operation on %s", strings.ToUpper(op.String()), info.Name))
			}
		}
	})
	t.Run("misuse", func(t *testing.T) {
		for name, want := range map[string]string{
			"outside":    `upc_atomic_relaxed: UPC_MIN is not one of the domain's operations`,
			"few":        `upc_atomic_relaxed: operand1 must not be NULL for UPC_ADD`,
			"many":       `upc_atomic_strict: operand2 must be NULL for UPC_ADD`,
			"unfetched":  `upc_atomic_relaxed: fetch_ptr is NULL`,
			"misaligned": `upc_atomic_relaxed: .* is misaligned.*`,
			"private":    `upc_atomic_relaxed: .* not symmetric.*`,
			"freed":      `upc_atomic_relaxed: .* is not a domain: it was freed, or never made`,
			"huge":       `upc_pts_make: the address field \d+ and the phase 0 do not fit in 64 bits`,
			"differ":     `upc_all_atomicdomain_alloc: arguments differ: .* on PE 0`,
		} {
			testjob.Run(t, 2, program, name).WantFailure(t, `shmem: PE \d: `+want)
		}
	})
}

func TestHeadersCompileStrictly(t *testing.T) {
	t.Parallel()
	source := testjob.Source("headers.c", "#include <upc_types.h>\n#include <upc_atomic.h>\nint main(void) { upc_all_atomicdomain_free(0); return 0; }\n")
	t.Run("C", func(t *testing.T) { testjob.Compile(t, "oshcc", "-std=c89", "-pedantic", source) })
	t.Run("C++", func(t *testing.T) { testjob.Compile(t, "oshc++", "-xc++", "-std=c++98", "-pedantic", source) })
}
