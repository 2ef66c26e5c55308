package upc

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/shmem"
)

func coreOf(pe *shmem.PE) *core.PE { return mem.Cast[core.PE](pe) }

func faultf(pe *shmem.PE, call, format string, args ...any) error {
	return coreOf(pe).Faultf("upc."+call, format, args...)
}

// agree meets all PEs, and returns an error on each unless they bring equal arguments.
func agree[A comparable](pe *shmem.PE, call string, mine A) error {
	for rank, theirs := range shmem.Gather(pe.World(), mine) {
		if theirs != mine {
			return faultf(pe, call, "arguments differ: %v here, %v on PE %d", mine, theirs, rank)
		}
	}
	return nil
}
