package carrier

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
)

// A wire lies under TLS. It starts as an ordinary connection. Once detached
// from Go's poller, which would double a round trip, it never blocks: reads
// fail for the moment, and writes gather until flush.
type wire struct {
	net.Conn
	fd int // -1 until detached

	record recordLimit // until detached

	reads   int     // how many more times Read may ask the kernel
	out     *[]byte // from outBuffers, while there is something to write
	written int     // how much of out the kernel has
}

var outBuffers = sync.Pool{New: func() any { return new([]byte) }}

// errNotNow is a temporary error, after which TLS keeps its partial record.
var errNotNow error = unix.EAGAIN

// A peer that closes with bytes unread resets the connection. What it had sent can still be read.
func peerClosed(errno unix.Errno) bool { return errno == unix.ECONNRESET || errno == unix.EPIPE }

func (w *wire) detach() error {
	raw, err := w.Conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	var dupErr error
	err = raw.Control(func(fd uintptr) { w.fd, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, sys.FirstOwnDescriptor) })
	if err = errors.Join(err, dupErr, w.Close()); err == nil {
		sys.CloseOnFork(w.fd, true)
		limitUnacknowledged(w.fd, 0) // Check takes over
	}
	return err
}

// limitUnacknowledged ends a connection whose bytes go unacknowledged for so long. Zero is no limit.
func limitUnacknowledged(fd int, limit time.Duration) {
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(limit.Milliseconds())) // cannot fail on a TCP socket
}

func (w *wire) Read(b []byte) (int, error) {
	if w.fd < 0 {
		return w.record.read(w.Conn, b)
	}
	if w.reads == 0 {
		return 0, errNotNow
	}
	w.reads--
	n, errno := transfer(unix.SYS_RECVFROM, w.fd, b, 0)
	if n < len(b) {
		w.reads = 0 // the socket is empty, and need not be asked again
	}
	switch {
	case errno == unix.EAGAIN:
		return 0, errNotNow
	case peerClosed(errno):
		return 0, io.EOF
	case errno != 0:
		return 0, errors.New(errno.Error()) // TLS would take ETIMEDOUT for temporary
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}

func (w *wire) Write(b []byte) (int, error) {
	if w.fd < 0 {
		return w.Conn.Write(b)
	}
	if w.out == nil {
		w.out = outBuffers.Get().(*[]byte)
	}
	*w.out = append(*w.out, b...)
	return len(b), nil
}

func (w *wire) flush() (backlog int, err error) {
	if w.out == nil {
		return 0, nil
	}
	n, errno := transfer(unix.SYS_SENDTO, w.fd, (*w.out)[w.written:], unix.MSG_NOSIGNAL)
	if peerClosed(errno) {
		w.out, w.written = nil, 0
		return 0, nil
	}
	if errno != 0 && errno != unix.EAGAIN {
		return 0, os.NewSyscallError("send", errno)
	}
	w.written += n
	if backlog = len(*w.out) - w.written; w.written >= backlog {
		*w.out, w.written = append((*w.out)[:0], (*w.out)[w.written:]...), 0
	}
	if backlog == 0 {
		outBuffers.Put(w.out)
		w.out = nil
	}
	return backlog, nil
}
