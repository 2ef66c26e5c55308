package tests

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMisuse(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"rank":                `1: On: PE 3 is outside a job of 3 PEs`,
		"negative rank":       `1: On: PE -1 is outside a job of 3 PEs`,
		"index":               `1: Set: index 8 is outside an array of length 8`,
		"atomic index":        `1: FetchAdd: index -1 is outside an array of length 8`,
		"wait index":          `1: WaitUntil: index 8 is outside an array of length 8`,
		"put range":           `1: Put: range \[6:10\] is outside an array of length 8`,
		"get range":           `1: Get: range \[0:9\] is outside an array of length 8`,
		"stride":              `1: PutStrided: range \[0:9\] is outside an array of length 8`,
		"unlock":              `1: Unlock: this PE does not hold the lock`,
		"deferred cleanup":    `1: At: index 8 is outside an array of length 8`,
		"double free":         `\d: Free: memory freed twice`,
		"array after free":    `\d: Local: memory used after Free`,
		"remote after free":   `\d: Set: memory used after Free`,
		"remote after reuse":  `\d: At: memory used after Free`,
		"remote after resize": `\d: Add: memory used after Resize`,
		"after finalize":      `\d: At: memory used after finalizing`,
		"alloc sizes":         `\d: Alloc: sizes differ: (64 bytes here, 128 on PE 1|128 bytes here, 64 on PE [02])`,
		"resize sizes":        `\d: Resize: sizes differ: (64 bytes here, 128 on PE 1|128 bytes here, 64 on PE [02])`,
		"free arrays":         `\d: Free: blocks differ: allocation \d here, allocation \d on PE \d`,
		"calls":               `\d: (Barrier|Collect): collective calls differ: (Barrier here, Collect on PE 1|Collect here, Barrier on PE [02])`,
		"lengths":             `\d: Reduce: lengths differ: [12] elements? here, [12] on PE \d`,
		"roots":               `\d: Broadcast: roots differ: [01] here, [01] on PE \d`,
		"operations":          `\d: ReduceValue: operations differ: .* here, .* on PE \d`,
		"two goroutines":      `1: Barrier: another thread or goroutine of this PE is in a collective on the same team`,
	} {
		testjob.Parallel(t, name, func(t *testing.T) {
			r := testjob.Run(t, 3, program(t), "misuse", name)
			r.WantFailure(t, `shmem: PE `+want+`( \(misuse.go:\d+\))?`)
			if strings.Count(r.Stdout, "unfinished line of PE") != 3 {
				t.Errorf("earlier output was lost: %q", r.Stdout)
			}
		})
	}
}

func TestMisuseWithNoLauncher(t *testing.T) {
	t.Parallel()
	testjob.Exec(t, exec.Command(program(t), "misuse", "double free")).WantFailure(t, `shmem: PE 0: Free: memory freed twice \(misuse.go:\d+\)`)
}
