package sys

import (
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/mem"
)

// ForkedDescriptors is how many descriptors ForkSet covers, which is as many as Linux allows by default.
const ForkedDescriptors = 1 << 20

// ForkSet returns a bit for each descriptor that a forked child must close,
// in memory that C may keep. A child that held the job's sockets would make a
// dead PE look alive.
var ForkSet = sync.OnceValue(func() []atomic.Uint64 {
	b, err := unix.Mmap(-1, 0, ForkedDescriptors/8, readWrite, anonymous)
	if err != nil {
		panic(err) // 128 KiB, without which Go itself would not run
	}
	return mem.View[atomic.Uint64](b, ForkedDescriptors/64)
})

// CloseOnFork adds a descriptor to ForkSet, or takes it out.
func CloseOnFork(fd int, yes bool) {
	switch {
	case fd >= ForkedDescriptors:
	case yes:
		ForkSet()[fd/64].Or(1 << (fd % 64))
	default:
		ForkSet()[fd/64].And(^(uint64(1) << (fd % 64)))
	}
}

// CloseConnOnFork is CloseOnFork for a connection or a listener.
func CloseConnOnFork(c syscall.Conn, yes bool) {
	if raw, err := c.SyscallConn(); err == nil { // otherwise it is closed already
		_ = raw.Control(func(fd uintptr) { CloseOnFork(int(fd), yes) })
	}
}
