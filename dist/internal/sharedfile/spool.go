package sharedfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// A spool keeps one member's bytes until their place in a file is known. It has no name, so a killed job leaves nothing of it.
type spool struct {
	folder string
	file   *os.File // nil until there are bytes
	size   int
	sum    uint32 // of the bytes, as a file server may refuse a write long after it has returned, and then read back zeros
	// isHead says that the spool is to become the draft, so that its bytes may as well go to the disk now.
	isHead bool
}

func (s *spool) Write(b []byte) (n int, err error) {
	if s.file == nil {
		if err := s.open(); err != nil {
			return 0, err
		}
	}
	var out io.WriterAt = s.file
	if s.isHead {
		out = eagerWriter{s.file}
	}
	n, err = out.WriteAt(b, int64(s.size))
	s.size, s.sum = s.size+n, crc32.Update(s.sum, castagnoli, b[:n])
	return n, err
}

func (s *spool) open() (err error) {
	if s.file, err = os.OpenFile(s.folder, os.O_RDWR|unix.O_TMPFILE, 0o666); err == nil {
		return nil
	}
	// NFS and SMB have no nameless files, but keep one that is removed until it is closed.
	s.isHead = false
	name := s.folder + draftPrefix + rand.Text()
	if s.file, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	return os.Remove(name)
}

// moveTo gives the spool a name, and is then empty. It reports false if the file system cannot do that.
func (s *spool) moveTo(name string, isPrivate bool) bool {
	if s == nil || s.file == nil || !s.isHead || isPrivate && s.file.Chmod(0o600) != nil {
		return false
	}
	// Unlike AT_EMPTY_PATH, this needs no privilege.
	if unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", s.file.Fd()), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW) != nil {
		return false
	}
	s.size, s.sum = 0, 0
	return true
}

// drain writes the bytes out, and closes the spool. Where the file system can, it frees their room as it goes.
func (s *spool) drain(out io.Writer) error {
	buffer, sum := make([]byte, min(s.size, pieceSize)), uint32(0)
	for done := 0; done < s.size; done += len(buffer) {
		piece := buffer[:min(len(buffer), s.size-done)]
		if _, err := s.file.ReadAt(piece, int64(done)); err != nil {
			return cmp.Or(s.close(), err)
		}
		sum = crc32.Update(sum, castagnoli, piece)
		_ = unix.Fallocate(int(s.file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, int64(done), int64(len(piece)))
		if _, err := out.Write(piece); err != nil {
			return err
		}
	}
	if err := s.close(); err != nil || sum == s.sum {
		return err
	}
	return errors.New("the file system has lost some of the bytes; it may be full")
}

// close reports a write that the file system had put off, and that has failed.
func (s *spool) close() error {
	file := s.file
	if file == nil {
		return nil
	}
	s.file = nil
	return file.Close()
}
