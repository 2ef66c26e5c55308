package upc

import (
	"fmt"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/shmem"
)

func coreOf(pe *shmem.PE) *core.PE { return mem.Cast[core.PE](pe) }

func faultf(pe *shmem.PE, call, format string, args ...any) error {
	return coreOf(pe).Faultf("upc."+call, format, args...)
}

// agree meets all PEs, and returns an error on each unless they bring equal arguments.
func agree(pe *shmem.PE, call string, arguments fmt.Stringer) error {
	return coreOf(pe).World().Group().Compare("upc."+call, coll.SubjectOf("arguments", arguments.String()))
}
