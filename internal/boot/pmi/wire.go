package pmi

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxLine = 64 << 10
	// replyTimeout bounds a request that waits for no other process. Slurm
	// answers nothing to one that it does not understand.
	replyTimeout = time.Minute
)

// A wire carries lines over a socket. It leaves the socket's flags alone, as
// they are shared with every process that has inherited it.
type wire struct {
	fd    int
	lines *bufio.Reader
	until time.Time // ends a read, unless zero
}

func newWire(fd int) *wire {
	w := &wire{fd: fd}
	w.lines = bufio.NewReaderSize(w, maxLine)
	return w
}

// send raises no SIGPIPE, which would end a C program without a word.
func (w *wire) send(line string) error {
	for rest := []byte(line); len(rest) > 0; {
		n, err := unix.SendmsgN(w.fd, rest, nil, nil, unix.MSG_NOSIGNAL)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return explain(err)
		}
		rest = rest[n:]
	}
	return nil
}

// receive returns a line with its newline. A timeout of zero waits until the other end closes.
func (w *wire) receive(timeout time.Duration) (string, error) {
	w.until = (time.Time{})
	if timeout > 0 {
		w.until = time.Now().Add(timeout)
	}
	line, err := w.lines.ReadSlice('\n')
	return string(line), explain(err)
}

func (w *wire) Read(buffer []byte) (int, error) {
	for {
		milliseconds := -1
		if !w.until.IsZero() {
			milliseconds = int(max(time.Until(w.until).Milliseconds(), 0))
		}
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(w.fd), Events: unix.POLLIN}}, milliseconds)
		if err == nil && n == 0 {
			return 0, os.ErrDeadlineExceeded
		}
		if err == nil {
			n, err = unix.Read(w.fd, buffer)
		}
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (w *wire) close() { _ = unix.Close(w.fd) } // nothing is buffered

func explain(err error) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, unix.EPIPE), errors.Is(err, unix.ECONNRESET):
		return errors.New("it has closed the connection, which serves one program for each task")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("no reply in %v", replyTimeout)
	case errors.Is(err, bufio.ErrBufferFull):
		return fmt.Errorf("its reply is longer than %d bytes", maxLine)
	}
	return err
}
