package boot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/bits"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/farside/farside/internal/boot/pmi"
)

// A PE says what it waits for when a step of start-up has taken slowStart.
const slowStart = 20 * time.Second

// noticeDelay lets the first and last PE speak for the job. Hosts cannot yet
// hear each other, so the rest speak too, in case those two are missing: later,
// and the later the more of them there are.
func noticeDelay(l pmi.Launcher) time.Duration {
	if l.Rank() == 0 || l.Rank() == l.Size()-1 {
		return slowStart
	}
	return slowStart + time.Duration(bits.Len(uint(l.Size())))*slowStart/2
}

// noticeIfSlow says what this PE waits for, unless done is called within delay
// or another PE of this host has spoken of the same step.
func noticeIfSlow(l pmi.Launcher, step string, delay time.Duration, awaited func() string) (done func()) {
	floor := make(chan net.Listener, 1)
	timer := time.AfterFunc(delay, func() {
		// Only one process on a host can have an abstract socket's name.
		name := fmt.Sprintf("@farside-%s-%x", step, sha256.Sum256(fmt.Appendln(nil, os.Getuid(), l.JobName())))
		held, err := net.Listen("unix", name)
		if !errors.Is(err, syscall.EADDRINUSE) {
			fmt.Fprintf(os.Stderr, "shmem: PE %d: after %v, start-up still waits for %s\n", l.Rank(), delay, awaited())
		}
		floor <- held
	})
	return func() {
		if !timer.Stop() {
			if held := <-floor; held != nil {
				_ = held.Close()
			}
		}
	}
}

// noticeSlowTasks covers the launcher's barriers, which do not tell who is missing.
func noticeSlowTasks(l pmi.Launcher) (done func()) {
	return noticeIfSlow(l, "tasks", noticeDelay(l), func() string {
		return fmt.Sprintf("all %d of %s's tasks to join; unless they are only slow, check that each runs the program and reaches its init%s",
			l.Size(), l.Name(), deathRemedy(l))
	})
}

func deathRemedy(l pmi.Launcher) string {
	if l.Name() == pmi.Slurm {
		return "; srun --kill-on-bad-exit ends a job whose task has died"
	}
	return ""
}
