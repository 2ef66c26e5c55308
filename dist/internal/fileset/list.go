// Package fileset finds the files that some paths name, shares them out in pieces, and checks that
// whoever reads a piece has the file that was listed. It knows nothing of lines or records.
package fileset

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/farside/farside/dist/internal/plaintext"
	"github.com/farside/farside/internal/base/sys"
)

// examiners is how many files are examined at once, since on a network each step waits for the server.
const examiners = 16

// A File is what the lister saw at a path.
type File struct {
	Path string
	// IsStream marks a pipe, a device, or a file whose size says nothing, as in /proc. It is read to its end, and has no Form or Size.
	IsStream bool
	// isPrivate marks a path like /dev/stdin, which means another file in another process.
	isPrivate bool
	// isRepeat marks a further path to a file that is listed already.
	isRepeat bool
	Form     plaintext.Form
	Size     int64
	stamp    stamp
	sample   uint32
}

// List returns the files that paths name, in order. A path may be a file, a folder or a glob.
func List(paths []string) ([]File, error) {
	w := walker{folders: map[sys.FileID]bool{}}
	for _, path := range paths {
		if err := w.addPath(path); err != nil {
			return nil, err
		}
	}
	if err := examineAll(w.files); err != nil {
		return nil, err
	}
	seen := make(map[sys.FileID]bool, len(w.files))
	for i := range w.files {
		f := &w.files[i]
		f.isRepeat, seen[f.stamp.FileID] = seen[f.stamp.FileID], true
	}
	return w.files, nil
}

func examineAll(files []File) error {
	var next atomic.Int64
	var group sync.WaitGroup
	errs := make([]error, len(files))
	for range min(examiners, len(files)) {
		group.Go(func() {
			buffer := make([]byte, plaintext.HeadSize)
			for i := next.Add(1) - 1; i < int64(len(files)); i = next.Add(1) - 1 {
				errs[i] = files[i].examine(buffer)
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

// examine fills in all but the path. It leaves a stream alone, as that can be read only once.
func (f *File) examine(buffer []byte) error {
	if f.IsStream {
		return nil
	}
	file, err := openDescriptor(f.Path)
	if err != nil {
		return err
	}
	defer file.close()
	if f.stamp, err = file.stamp(); err != nil {
		return err
	}
	f.Size = f.stamp.size
	var head []byte
	if f.Size > 0 {
		head, f.sample, err = takeSample(file, f.Size, buffer)
	} else if _, err = file.ReadAt(buffer[:1], 0); errors.Is(err, io.EOF) {
		err = nil
	} else if err == nil {
		err = errWrongSize
	}
	f.Form = plaintext.FormOf(f.Path, head)
	if errors.Is(err, io.EOF) || errors.Is(err, errWrongSize) || errors.Is(err, syscall.ESPIPE) {
		return f.explainWrongSize(file)
	}
	return err
}

var errWrongSize = errors.New("the file holds more than its size")

// explainWrongSize tells a file that is being written from one that the kernel makes up as it is read.
func (f *File) explainWrongSize(file descriptor) error {
	now, err := file.stamp()
	switch {
	case err != nil:
		return err
	case now == f.stamp:
		*f = File{Path: f.Path, IsStream: true, stamp: now}
	case f.Size > 0:
		return &fs.PathError{Op: "read", Path: f.Path, Err: errors.New("the file was cut while it was listed")}
	}
	return nil
}
