package boot

import (
	"os"
	"runtime"
)

var defaultProcs = runtime.GOMAXPROCS(0)

// takeShareOfCores keeps each PE's scheduler and collector from taking the
// machine for its own, unless the user has chosen how many threads run Go code.
// A PE with a network gets one more, for its progress thread.
func takeShareOfCores(cores, pes int, inGo, hasNetwork bool) {
	procs, share := runtime.GOMAXPROCS(0), max((cores+pes-1)/pes, 1)
	if !inGo {
		share = max(share, 2) // a thread keeps its P when it returns to C
	}
	if share >= defaultProcs || os.Getenv("GOMAXPROCS") != "" || procs != defaultProcs {
		share = procs
	}
	if hasNetwork {
		share++
	}
	if share != procs || hasNetwork { // setting it also keeps Go from adjusting it later
		runtime.GOMAXPROCS(share)
	}
}
