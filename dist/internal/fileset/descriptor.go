package fileset

import (
	"errors"
	"io"
	"io/fs"
	"syscall"

	"github.com/farside/farside/internal/base/sys"
)

// A descriptor is an open regular file. Package os would offer each to the poller, in five more system calls than a small file needs.
type descriptor struct {
	fd   int
	path string
}

// A stamp that is equal shows that a file is unchanged. One that differs shows nothing:
// another host has other device numbers, a copy has other times, and a log grows.
type stamp struct {
	sys.FileID
	size              int64
	modified, changed syscall.Timespec
}

func openDescriptor(path string) (d descriptor, err error) {
	d.path = path
	err = d.call("open", func() (err error) {
		d.fd, err = syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		return err
	})
	return d, err
}

func (d descriptor) close() { _ = syscall.Close(d.fd) }

func (d descriptor) stamp() (stamp, error) {
	var status syscall.Stat_t
	err := d.call("stat", func() error { return syscall.Fstat(d.fd, &status) })
	return stamp{sys.FileID{Device: status.Dev, Inode: status.Ino}, status.Size, status.Mtim, status.Ctim}, err
}

func (d descriptor) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		more := 0
		err := d.call("read", func() (err error) {
			more, err = syscall.Pread(d.fd, p[n:], offset+int64(n))
			return err
		})
		if err != nil {
			return n, err
		} else if more == 0 {
			return n, io.EOF
		}
		n += more
	}
	return n, nil
}

// call repeats a system call that a signal interrupts, and names the file in an error.
func (d descriptor) call(op string, f func() error) error {
	for {
		if err := f(); err == nil {
			return nil
		} else if !errors.Is(err, syscall.EINTR) {
			return &fs.PathError{Op: op, Path: d.path, Err: err}
		}
	}
}
