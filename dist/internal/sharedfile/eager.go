package sharedfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// An eagerWriter has the disk start on each piece of a file that it completes. The fsync at the end then has little to wait for.
type eagerWriter struct{ file *os.File }

func (w eagerWriter) WriteAt(b []byte, offset int64) (int, error) {
	n, err := w.file.WriteAt(b, offset)
	if start, end := offset/pieceSize*pieceSize, (offset+int64(n))/pieceSize*pieceSize; start < end {
		_ = unix.SyncFileRange(int(w.file.Fd()), start, end-start, unix.SYNC_FILE_RANGE_WRITE) // fsync reports any failure
	}
	return n, err
}
