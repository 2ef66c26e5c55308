package goruntime

// How the runtime's dump starts when a limit has stopped it. That can happen
// before any code of the program runs, so only another process can tell.
const (
	DumpOfNoThread       = "runtime: failed to create new OS thread"
	DumpOfNoThreadInCgo  = "runtime/cgo: pthread_create failed" // or of no stack for it
	DumpOfNoAddressSpace = "fatal error: failed to reserve page summary memory"
)

// The runtime writes these apart from the reason that follows them.
const (
	DumpOfFatalError = "fatal error: "
	DumpOfCgo        = "runtime/cgo: "
)

// DumpsOfNoMemory are how a dump starts for a heap that cannot grow.
var DumpsOfNoMemory = []string{
	"fatal error: out of memory allocating",
	"fatal error: runtime: cannot allocate memory",
	"fatal error: runtime: out of memory",
	"fatal error: pageAlloc: out of memory",
	"runtime: out of memory: cannot allocate",
}
