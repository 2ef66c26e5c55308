package pmi

// #cgo LDFLAGS: -ldl
// #include "mpi_calls.h"
import "C"

import (
	"strings"
	"unsafe"
)

func loadedMPI() mpi {
	var m C.struct_mpi
	C.describe_mpi(&m)
	return mpi{
		version:     C.GoString(&m.version[0]),
		initialized: m.initialized != 0, finalized: m.finalized != 0, linksPMIx: m.links_pmix != 0,
	}
}

// placeOfName returns where an MPI that skips PMIx_Init expects its result, or nil for any other MPI.
func (m mpi) placeOfName() unsafe.Pointer {
	if !strings.HasPrefix(m.version, "Open MPI v5.") {
		return nil
	}
	return C.open_mpi_5_name()
}
