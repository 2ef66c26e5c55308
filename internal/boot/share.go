package boot

import (
	"os"
	"runtime"
)

var defaultProcs = runtime.GOMAXPROCS(0)

// takeShareOfCores keeps each PE's scheduler and collector from taking the
// machine for its own, unless the user has chosen how many threads run Go code.
func takeShareOfCores(cores, pes int, inGo bool) {
	share := max((cores+pes-1)/pes, 1)
	if !inGo {
		share = max(share, 2) // a thread keeps its P when it returns to C
	}
	if share < defaultProcs && os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) == defaultProcs {
		runtime.GOMAXPROCS(share)
	}
}
