package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/farside/farside/shmem"
)

// scratchFiles are those of the row that is being measured.
var scratchFiles []string

// scratchPath returns the same path on every PE.
func scratchPath(pe *shmem.PE, name string) string {
	path := filepath.Join(os.TempDir(), fmt.Sprint("farside-bench-", shmem.ReduceValue(pe.World(), shmem.OpMax, os.Getpid()), "-", name))
	scratchFiles = append(scratchFiles, path)
	return path
}

func removeScratch(pe *shmem.PE) {
	for _, path := range scratchFiles {
		if pe.Rank() == 0 {
			_ = os.Remove(path) // the row may have done so
		}
	}
	scratchFiles = nil
}
