package sharedfile

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// A stream is a pipe, a device or the process's own output. It cannot be replaced, and takes its bytes in order.
type stream struct{ *os.File }

// openStream returns nil if path leads to a regular file, a folder or nothing.
func openStream(path string) (*stream, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil //nolint:nilerr // Create deals with it
	}
	// Opened by its name, the output would lose its place if it is a file, and be refused if it is a socket.
	for _, own := range []*os.File{os.Stdout, os.Stderr} {
		if ownInfo, err := own.Stat(); err == nil && os.SameFile(info, ownInfo) {
			fd, err := unix.FcntlInt(own.Fd(), unix.F_DUPFD_CLOEXEC, 0)
			if err != nil {
				return nil, &fs.PathError{Op: "open", Path: path, Err: err}
			}
			return &stream{os.NewFile(uintptr(fd), path)}, nil
		}
	}
	if info.Mode().IsRegular() || info.IsDir() {
		return nil, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	return &stream{file}, nil
}

// WriteAt needs no offset, as each write follows the last.
func (s *stream) WriteAt(b []byte, _ int64) (int, error) { return s.Write(b) }
