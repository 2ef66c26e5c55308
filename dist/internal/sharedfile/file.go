// Package sharedfile lets a team read a file, or replace it whole or not at all, on any file system that its members share.
//
// Only one client of the file system writes the file. Clients cache whole pages, and one that writes part of a page
// may send all of it, and so undo what another client wrote there. The members that share the first member's cache
// are the writers. The others send their bytes to those.
package sharedfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core/distcore"
)

// ErrNotShared is for members that find different things at one path.
var ErrNotShared = errors.New("the PEs do not all see the same file; use a file system that they share")

// Settle returns an error that names the path on every member, if one passes any.
func Settle(c distcore.Call, path string, err error) error { return c.FirstError(Explain(path, err)) }

// Explain makes an error, which may be nil, name the path.
func Explain(path string, err error) error {
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // one that is wrapped has been explained
		err = fmt.Errorf("cannot %s: %w", inner.Op, inner.Err) // it may name a temporary file
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return err
}

// A File is one member's handle on the new version of a file. All its methods are collective, and fail on all members or on none.
type File struct {
	call     distcore.Call
	path     string
	draft    *draft      // only the first member has it
	handle   *os.File    // only a writer has it
	sink     io.WriterAt // where a writer's bytes go
	folder   string      // of the draft
	isWriter []bool      // of each member
	size     int
	// sendersPerWriter is how many members a writer serves at once.
	sendersPerWriter int
}

// Create starts an empty new version of the file at path. Unless it fails, Finish must follow.
func Create(c distcore.Call, path string) (*File, error) { return create(c, path, nil) }

// create starts with the bytes of the first member's spool, if it has one that can become the draft.
func create(c distcore.Call, path string, head *spool) (*File, error) {
	f := &File{call: c, path: path, sendersPerWriter: piecesPerWriter}
	var name string
	var made sys.FileID
	var err error
	if c.Rank() == 0 {
		f.draft, f.handle, err = newDraft(path, head)
	}
	if f.draft != nil {
		name, made = f.draft.name, f.draft.inode
	}
	if err := f.settle(err); err != nil {
		return nil, err
	}
	name, made = string(distcore.Broadcast(c, 0, []byte(name))), distcore.Broadcast(c, 0, []sys.FileID{made})[0]
	if c.Rank() != 0 {
		err = f.join(name, made)
	}
	if err := f.settle(err); err != nil {
		return nil, f.Finish(err)
	}
	f.folder, _ = filepath.Split(name)
	f.isWriter = distcore.Gather(c, f.handle != nil)
	if f.handle != nil {
		f.sink = eagerWriter{f.handle}
	}
	return f, nil
}

// join opens the draft if the caller shares the first member's cache of it. Any member must see it, or could not read the file later.
func (f *File) join(name string, made sys.FileID) error {
	info, err := os.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) { // the folder may be new
		refresh(name)
		info, err = os.Lstat(name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ErrNotShared
	case err == nil && isNearFirst(f.call) && sys.IDOf(info) == made:
		f.handle, err = os.OpenFile(name, os.O_WRONLY, 0)
	}
	return err
}

func (f *File) settle(err error) error { return Settle(f.call, f.path, err) }

// Append adds each member's bytes to the file, in the order of ranks. Write must give exactly size bytes,
// stop at the writer's first error, and make no collective call.
func (f *File) Append(size int, write func(io.Writer) error) error {
	extents := make([]extent, f.call.Size())
	for member, theirs := range distcore.Gather(f.call, size) {
		extents[member] = extent{member, f.size, theirs}
		f.size += theirs
	}
	r := newRelay(f, extents)
	var out io.Writer = r
	if f.sink != nil {
		out = io.NewOffsetWriter(f.sink, int64(extents[f.call.Rank()].offset))
	}
	counted := &exactWriter{out, size}
	err := write(counted)
	if err == nil && counted.left > 0 {
		err = errSizeChanged
	}
	return r.finish(err)
}

var errSizeChanged = errors.New("the data changed while it was written")

// An exactWriter keeps a member within its extent.
type exactWriter struct {
	io.Writer
	left int
}

func (w *exactWriter) Write(b []byte) (int, error) {
	if len(b) > w.left {
		return 0, errSizeChanged
	}
	w.left -= len(b)
	return w.Writer.Write(b)
}

// Overwrite replaces bytes that have been appended with the first member's b.
func (f *File) Overwrite(offset int, b []byte) error {
	var err error
	if f.draft != nil {
		_, err = f.handle.WriteAt(b, int64(offset))
	}
	return f.settle(err)
}

// Finish ends the use of the file. If failure is nil, it puts the new version in place, so that it outlasts a crash.
// Otherwise it removes that version, and returns failure, which all members must then pass.
func (f *File) Finish(failure error) error {
	var err error
	if failure == nil && f.draft != nil && f.draft.old != nil {
		err = f.draft.old.copyTo(f.handle)
	}
	if f.handle != nil {
		if failure == nil && err == nil {
			err = f.handle.Sync()
		}
		err = cmp.Or(err, f.handle.Close()) // SMB neither renames nor removes an open file
	}
	failure = cmp.Or(failure, f.settle(err))
	err = nil
	if f.draft != nil {
		if failure == nil {
			err = f.draft.commit()
		} else {
			f.draft.discard()
		}
	}
	return cmp.Or(failure, f.settle(err)) // no member returns while the draft is there
}
