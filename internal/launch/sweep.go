package launch

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/transport/carrier/libfabric"
)

// adoptOrphans makes this process the parent of any descendant that loses its own.
func adoptOrphans(adopt bool) error {
	var flag uintptr
	if adopt {
		flag = 1
	}
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, flag, 0, 0, 0))
}

// sweep kills and reaps every descendant of this process, which must adopt
// orphans. It signals only its own children, whose pids cannot be reused before
// they are reaped. Their children are its own in the next round.
func sweep() {
	for hasChild(unix.P_ALL, 0) {
		pids, _ := numbersIn("/proc")
		var killed []int
		for _, pid := range pids {
			if hasChild(unix.P_PID, pid) && unix.Kill(pid, unix.SIGKILL) == nil {
				killed = append(killed, pid)
			}
		}
		if len(killed) == 0 {
			return // what is left runs as another user
		}
		for _, pid := range killed {
			reap(pid)
			libfabric.RemoveLeftovers(pid)
		}
	}
}

func hasChild(idType, id int) bool {
	var info unix.Siginfo
	return unix.Waitid(idType, id, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil
}

func reap(pid int) {
	for {
		if _, err := unix.Wait4(pid, nil, 0, nil); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
