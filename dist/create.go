package dist

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/farside/farside/dist/internal/plaintext"
	"github.com/farside/farside/dist/internal/sharedfile"
	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

const fileBufferSize = 256 << 10

// A File is one member's share of a file that a team writes. See [Create].
type File struct {
	closing distcore.Call
	path    string
	closed  func() // lets the PE finalize; nil once the file is closed or discarded
	// wasUnwinding is for a file that a deferred function both creates and closes, during a panic.
	wasUnwinding bool

	mu         sync.Mutex
	text       *bufio.Writer // leads to compressor, and keeps the first error; nil once the file takes no more
	compressor *plaintext.Compressor
	packed     *bufio.Writer // leads from there to output
	output     *sharedfile.Output
}

// Create starts a file to which each member writes by itself. [File.Close] puts their bytes together, in the order of ranks:
//
//	f, err := dist.Create(team, "out.csv")
//	if err != nil {
//		return err
//	}
//	defer f.Discard()
//	for _, r := range mine {
//		fmt.Fprintf(f, "%s,%d\n", r.Name, r.Count)
//	}
//	return f.Close()
//
// Create is collective, with the same path, and an error on one member is returned on all. The path must be on a file system that the
// members share. Until Close, their bytes lie in nameless files in its folder, and an old file stays as it is. To finalize with a file open is misuse.
//
// If the name ends in .gz, .zst or .xz, each member compresses its bytes, unless they are in that format already.
//
// The path may also be the first member's /dev/stdout, a pipe or a device. The bytes then wait for Close in [os.TempDir].
func Create(t *shmem.Team, path string) (*File, error) {
	c := callOn(t, "dist.Create")
	if err := c.Agree("paths", path); err != nil {
		return nil, err
	}
	output, err := sharedfile.NewOutput(c, path)
	if err != nil {
		return nil, err
	}
	f := &File{closing: callOn(t, "dist.File.Close"), path: path, wasUnwinding: isUnwinding(), output: output}
	f.packed = bufio.NewWriterSize(output, fileBufferSize/4)
	f.compressor = plaintext.NewCompressor(path, f.packed)
	f.text = bufio.NewWriterSize(f.compressor, fileBufferSize)
	f.closed = c.PE().MustClose(path + " is still open, and has not been written; call its Close or Discard first")
	return f, nil
}

// Write adds to the member's share. It is not collective, and has a buffer. Handlers may call it, and so may several goroutines at once.
//
// Once a write has failed, so do all later ones, and Close on every member. It is therefore enough to check the error of Close.
func (f *File) Write(b []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.text == nil {
		return 0, f.explain(fs.ErrClosed)
	}
	n, err := f.text.Write(b)
	return n, f.explain(err)
}

// WriteString is Write for a string.
func (f *File) WriteString(s string) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.text == nil {
		return 0, f.explain(fs.ErrClosed)
	}
	n, err := f.text.WriteString(s)
	return n, f.explain(err)
}

func (f *File) explain(err error) error {
	if err == nil {
		return nil
	}
	return sharedfile.Explain(f.path, err)
}

// Close puts the file in place. It is collective, and an error on one member is returned on all. On the world it starts with [Wait],
// so that handlers have written all that they will. Once the file is closed or discarded, it only returns [fs.ErrClosed].
//
// As [Save] does, Close replaces a file whole or not at all, keeps its permissions, and returns once the data is on the disk.
//
// Call Close only when all has gone well, and defer [File.Discard] for the other cases. After defer f.Close(), Close cannot tell whether its
// function has failed. If the file is still open, it therefore discards it, and the job ends: with the program's error, or else with one that says so.
//
//go:noinline
func (f *File) Close() error { return f.close(nil, callers.IsDeferred()) }

// CloseWithError is Close if err is nil. Otherwise it discards the file and returns err, and so does Close on the other members.
// The job can then go on, though only some members have failed. To defer it, write:
//
//	defer func() { err = f.CloseWithError(err) }()
//
//go:noinline
func (f *File) CloseWithError(err error) error { return f.close(err, callers.IsDeferred()) }

func (f *File) close(failure error, isDeferred bool) error {
	if f.closed == nil {
		return cmp.Or(failure, f.explain(fs.ErrClosed))
	}
	defer f.Discard()
	c := f.closing
	switch {
	case isUnwinding() && !f.wasUnwinding:
		return cmp.Or(failure, f.explain(errors.New("the file was discarded, as its writer was interrupted")))
	case failure != nil:
		c.CleanUp(func() { _ = f.meet(failure) }) // which lets the error out if the others are elsewhere
		return failure
	case isDeferred:
		fault := c.Faultf("%s has not been written, as a deferred Close cannot tell whether it is complete; defer Discard instead, and call Close at the end", f.path)
		c.CleanUp(func() { c.PE().Fail(fault) })
		return fault
	}
	return f.commit()
}

func isUnwinding() bool { return callers.IsPanicking() || callers.IsExiting() }

// meet returns an error on every member unless all want this file.
func (f *File) meet(failure error) error {
	if err := f.closing.Agree("files", f.path); err != nil {
		return err
	}
	return f.closing.FirstError(failure)
}

func (f *File) commit() error {
	c := f.closing
	if err := f.meet(nil); err != nil {
		return err
	}
	if c.IsOnWorld() {
		waitIfStarted(c)
	}
	err := f.seal().Flush()
	plain, packed := c.Sum(oneIf(f.compressor.Plain)), c.Sum(oneIf(f.compressor.Packed))
	if plain > 0 && packed > 0 { // the plain bytes may be the rest of another member's stream
		err = cmp.Or(err, fmt.Errorf("%d members have written compressed bytes, but %d have not", packed, plain))
	}
	if err == nil {
		err = cmp.Or(f.compressor.Finish(plain+packed == 0 && c.Rank() == 0), f.packed.Flush())
	}
	if err := sharedfile.Settle(c, f.path, err); err != nil {
		return err
	}
	return f.output.Commit(c)
}

// seal refuses further writes, and returns the buffer of the earlier ones.
func (f *File) seal() *bufio.Writer {
	f.mu.Lock()
	defer f.mu.Unlock()
	text := f.text
	f.text = nil
	return text
}

// Discard gives the file up, so that an old one stays. Once the file is closed or discarded, it does nothing, so it is safe to defer.
//
// Discard is not collective, and never waits. But no member can then close the file, so all must give it up, or the job must end. See [File.CloseWithError].
func (f *File) Discard() {
	if f.closed == nil {
		return
	}
	f.seal()
	f.output.Drop()
	f.closed()
	f.closed, f.compressor, f.packed = nil, nil, nil
}
