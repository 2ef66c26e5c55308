package sys

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// FirstOwnDescriptor is the lowest number that is not a standard stream's.
const FirstOwnDescriptor = 3

// HoldClosedStreams keeps descriptors that are opened before release off the
// numbers 0, 1 and 2, where the program's output would reach them. Holds may overlap.
//
// Linux always hands out the lowest free number. So those of closed streams are
// filled with placeholders, on which reads and writes fail with EBADF just the same.
// The C library replaces this function with its own, so that a process has one count of holds.
var HoldClosedStreams func() (release func()) = new(placeholders).hold

// The first timer makes the runtime open its poller, which must not wait until the program has closed a stream.
func init() { time.AfterFunc(time.Hour, func() {}).Stop() }

// AnyStreamClosed reports whether a standard stream is closed, held or not.
func AnyStreamClosed() bool {
	for fd := range FirstOwnDescriptor {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); err != nil || flags&unix.O_PATH != 0 {
			return true
		}
	}
	return false
}

type placeholders struct {
	sync.Mutex
	holders int
	held    [FirstOwnDescriptor]bool
}

func (p *placeholders) hold() (release func()) {
	p.Lock()
	defer p.Unlock()
	p.holders++
	for {
		fd, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil { // no number is free
			return p.release
		}
		if fd >= FirstOwnDescriptor {
			_ = unix.Close(fd)
			return p.release
		}
		p.held[fd] = true
	}
}

func (p *placeholders) release() {
	p.Lock()
	defer p.Unlock()
	if p.holders--; p.holders > 0 {
		return
	}
	for fd, held := range p.held {
		if held && isPlaceholder(fd) {
			_ = unix.Close(fd)
		}
	}
	clear(p.held[:])
}

// The program may have put a file of its own there meanwhile.
func isPlaceholder(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	return err == nil && flags&unix.O_PATH != 0
}
