package network

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/goruntime"
)

// pollFor is ppoll. If it is interrupted, the caller only looks again sooner.
//
// In a short one the thread keeps a spare P. Handing that back and forth would wake
// two more of the runtime's threads at every tick, on cores that PEs are using.
func pollFor(fds *[2]unix.PollFd, timeout time.Duration, spareP bool) {
	limit := unix.NsecToTimespec(int64(timeout))
	if timeout > standbyTime || !spareP {
		_, _ = unix.Ppoll(fds[:], &limit, nil)
		return
	}
	goruntime.RawPoll(fds[:], &limit)
}
