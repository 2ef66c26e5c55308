package launch

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// largestPipe is the capacity that Linux allows any user by default.
const largestPipe = 1 << 20

// A stream is the pipe from one PE to one sink.
type stream struct {
	sink *sink
	file *os.File
	pipe syscall.RawConn
	rank int
	tag  string
	// isStarting is nil unless the stream is a PE's standard error. It reports whether that PE has yet to initialise.
	isStarting func() bool

	// The sink's lock guards the rest.
	lastWords   *lastWords // or nil
	held        backlog
	isClosed    bool
	isWaiting   bool // in the sink's queue
	hasReminder bool
}

// newStream also returns the end of the pipe that the PE writes to.
func newStream(k *sink, rank int) (*stream, int, error) {
	r, w, err := newPipe()
	if err != nil {
		return nil, 0, err
	}
	s := &stream{sink: k, rank: rank, tag: fmt.Sprintf("[%d] ", rank)}
	if err = unix.SetNonblock(r, true); err == nil {
		s.file = os.NewFile(uintptr(r), "output")
		s.pipe, err = s.file.SyscallConn()
	}
	return s, w, err
}

// relay passes output on until the stream closes.
func (s *stream) relay() {
	_ = s.pipe.Read(func(fd uintptr) (isDone bool) {
		for {
			if n, isOpen := s.transfer(fd); n == 0 {
				return !isOpen
			}
		}
	})
}

// transfer reads from the pipe once, without blocking. It reads under the
// sink's lock, so that a slow reader holds the PEs back and one buffer serves all.
func (s *stream) transfer(fd uintptr) (n int, isOpen bool) {
	k := s.sink
	k.Lock()
	defer k.Unlock()
	if s.isClosed {
		return 0, false
	}
	n, err := unix.Read(int(fd), k.buffer[:])
	switch {
	case n > 0:
		s.receive(k.buffer[:n])
		return n, true
	case errors.Is(err, unix.EAGAIN):
		return 0, true
	}
	s.close()
	return 0, false
}

// drain passes on what is in the pipe now, and closes the stream. It does not
// wait for the end of the file: a process outside the job may hold the pipe.
func (s *stream) drain() {
	_ = s.pipe.Control(func(fd uintptr) {
		unread, _ := unix.IoctlGetUint32(int(fd), unix.TIOCINQ) // FIONREAD
		for left := int(unread); left > 0; {
			n, _ := s.transfer(fd)
			if n == 0 {
				break
			}
			left -= n
		}
	})
	s.sink.Lock()
	defer s.sink.Unlock()
	s.close()
}

// enlarge gives the pipe more room, if the user's quota allows.
func (s *stream) enlarge() {
	_ = s.pipe.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, largestPipe) })
}
