// Package shortage turns the dump with which Go's runtime dies for want of memory or a thread into one line.
//
// Nothing can recover from that, but a program may have all that the runtime prints pass through a function of its own.
// That function runs in a process that is broken: it may not allocate, store a pointer or take a lock.
package shortage

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/goruntime"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
)

// NoThread is the cause if a thread is refused.
const NoThread = "cannot start a thread; raise ulimit -u"

// Status is that with which the runtime exits.
const Status = 2

// The runtime prints each of these in one write.
const (
	noHeap   = "runtime: out of memory: cannot allocate "
	noThread = goruntime.DumpOfNoThread + " (have "
	panicked = "panic: "
	faulted  = "SIGSEGV: segmentation violation"
)

// A state says what the runtime is printing.
type state int

const (
	running    state = iota
	inFault          // the head of a fault's dump, in a process that gets no more memory
	inShortage       // the dump that is replaced
	inCrash          // any other, which must be whole
)

// The runtime holds a lock while it prints, which guards this.
var watch struct {
	prefix    string
	citesLine bool
	end       func(line string)

	state state
	held  int  // writes of goruntime.DumpOfFatalError, whose reasons are still to come
	fault text // held back
	dump  Dump
	line  [1024]byte
}

// Watch has end called in place of such a dump, with a line that starts with prefix. The process then exits.
// End is bound by the package's rules. Watch reports false if the dumps stay, as GOTRACEBACK may ask.
func Watch(prefix string, citesLine bool, end func(line string)) bool {
	level := os.Getenv("GOTRACEBACK")
	if race.Enabled || level == "system" || level == "crash" { // the detector's calls cannot be made on the runtime's stacks
		return false
	}
	watch.prefix, watch.citesLine, watch.end = prefix, citesLine, end
	return intercept()
}

// mayTake leaves out the program's own calls of print, which are never made on a system stack.
//
//go:nosplit
func mayTake(data string, onSystemStack bool) bool {
	return watch.state != inCrash && (onSystemStack || watch.state != running || data == faulted)
}

// takes reports whether some of the runtime's text is to be kept from standard error.
func takes(data string) bool {
	switch {
	case watch.state == inShortage:
		if watch.dump.Add(data) {
			finishShort()
		}
	case watch.state == inFault:
		followFault(data)
	case data == faulted && isExhausted():
		watch.state = inFault
		followFault(data)
	case data == noThread:
		finish(append(startLine(), NoThread...))
	case data == goruntime.DumpOfFatalError:
		watch.held++
	case data == noHeap, watch.held > 0 && (strings.Contains(data, "out of memory") || strings.Contains(data, "cannot allocate memory")):
		watch.state = inShortage
	case watch.held > 0, data == panicked, data == faulted:
		letCrash()
		return false
	default:
		return false
	}
	return true
}

// followFault reads up to the first frame. Go's collector does not check that it has got the memory for its queue, and faults.
func followFault(data string) {
	const linesToFirstFrame = 5
	watch.fault.add(data)
	switch head := watch.fault.String(); {
	case strings.Contains(head, "\nruntime.(*spanQueue)."):
		finishShort()
	case strings.Count(head, "\n") >= linesToFirstFrame, len(head) > len(watch.fault.bytes)/2:
		letCrash()
	}
}

// letCrash prints what has been held back.
func letCrash() {
	watch.state = inCrash
	for range watch.held {
		Print(goruntime.DumpOfFatalError)
	}
	Print(watch.fault.String())
}

func finishShort() { finish(appendRemedy(watch.dump.AppendCause(startLine(), watch.citesLine))) }

func startLine() []byte { return append(watch.line[:0], watch.prefix...) }

func appendRemedy(line []byte) []byte {
	switch space, data := isLimited(unix.RLIMIT_AS), isLimited(unix.RLIMIT_DATA); {
	case space && data:
		return append(line, "; raise ulimit -v or -d"...)
	case space:
		return append(line, "; raise ulimit -v"...)
	case data:
		return append(line, "; raise ulimit -d"...)
	}
	return line
}

func isLimited(resource int) bool {
	var limit unix.Rlimit
	return unix.Getrlimit(resource, &limit) == nil && limit.Cur != unix.RLIM_INFINITY
}

func finish(line []byte) {
	watch.end(mem.String(append(line, '\n')))
	unix.RawSyscallNoError(unix.SYS_EXIT_GROUP, Status, 0, 0)
}
