package sys

import (
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// FromSameUser reports whether the other end of c belongs to this process's user.
func FromSameUser(c *net.UnixConn) (same bool) {
	if raw, err := c.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
			same = err == nil && int(peer.Uid) == os.Geteuid()
		})
	}
	return same
}
