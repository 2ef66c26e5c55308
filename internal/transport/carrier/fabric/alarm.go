package fabric

import (
	"encoding/binary"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Where a provider's descriptor misses work, a PE looks again after a nap, which doubles while nothing comes.
const shortestNap, longestNap = 25 * time.Microsecond, time.Millisecond

// An alarm is the descriptor that Carrier.Arm returns. It costs a polling caller one system call after each Arm, and then none.
type alarm struct {
	epoll   int // covers the sessions, the provider and the two below
	eventFD int // wakes a sleeper when another caller has taken the events that would have
	timerFD int // or -1
	isRung  bool
	nap     time.Duration
}

func (a *alarm) openAlarm(t Traits, sessionsFD int) (err error) {
	a.epoll, a.eventFD, a.timerFD = -1, -1, -1
	if a.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return os.NewSyscallError("epoll_create1", err)
	}
	if a.eventFD, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return os.NewSyscallError("eventfd", err)
	}
	if t.MissesWork || t.FD < 0 {
		if a.timerFD, err = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK); err != nil {
			return os.NewSyscallError("timerfd_create", err)
		}
	}
	for _, fd := range []int{sessionsFD, t.FD, a.eventFD, a.timerFD} {
		if fd < 0 {
			continue
		}
		if err := unix.EpollCtl(a.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN}); err != nil {
			return os.NewSyscallError("epoll_ctl", err)
		}
	}
	a.ring()
	return nil
}

// ring makes the descriptor readable, until setAlarm.
func (a *alarm) ring() {
	if !a.isRung {
		a.isRung, a.nap = true, shortestNap
		_, _ = unix.Write(a.eventFD, binary.NativeEndian.AppendUint64(make([]byte, 0, 8), 1))
	}
}

func (a *alarm) setAlarm() {
	if a.isRung {
		var count [8]byte
		_, _ = unix.Read(a.eventFD, count[:])
		a.isRung = false
	}
	if a.timerFD >= 0 {
		_ = unix.TimerfdSettime(a.timerFD, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(a.nap))}, nil) // cannot fail on a timer
		a.nap = min(2*a.nap, longestNap)
	}
}

func (a *alarm) close() {
	a.isRung = true // so that nothing is written to a number that another file may get
	_, _, _ = unix.Close(a.epoll), unix.Close(a.eventFD), unix.Close(a.timerFD)
}
