package launch

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/goruntime"
	"github.com/farside/farside/internal/base/sys"
)

const (
	// With two Ps, the front or the keeper needs fewer than spareThreads besides those that Go's runtime starts with.
	spareThreads, firstThreads = 12, 5
	frugalProcs                = 2
)

// secureThreads starts all the threads that this process will need, if the job could
// use up ulimit -u. Go's runtime dies with a dump when it is refused one. It
// fails unless there is room for so many others besides.
func secureThreads(pes, others int) error {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &limit) != nil || limit.Cur == unix.RLIM_INFINITY || os.Getuid() == 0 {
		return nil
	}
	var host unix.Sysinfo_t
	_ = unix.Sysinfo(&host) // fails only for a bad pointer
	allowed, most := int(limit.Cur), (pes+2)*(runtime.NumCPU()+firstThreads+spareThreads)
	if int(host.Procs)+most <= allowed {
		return nil
	}
	runtime.GOMAXPROCS(1) // which wants no further thread for the count
	used := threadsOfUser()
	runtime.GOMAXPROCS(frugalProcs)
	if used+spareThreads+others > allowed {
		return fmt.Errorf("%s, which allows %d with %d in use", noThread, allowed, used)
	}
	goruntime.ReserveThreads(spareThreads)
	return nil
}

// threadsOfUser returns what counts against the limit, as far as /proc shows it.
func threadsOfUser() (total int) {
	pids, _ := numbersIn("/proc")
	for _, pid := range pids {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // one that is gone has no threads
		if sys.Figure(string(status), "Uid:") == os.Getuid() {
			total += sys.Figure(string(status), "Threads:")
		}
	}
	return total
}
