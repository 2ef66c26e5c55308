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
	closed  func() // lets the PE finalize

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
	// Close and Discard have one name, as members may mix them.
	f := &File{closing: callOn(t, "dist.File.Close"), path: path, output: output, packed: bufio.NewWriterSize(output, fileBufferSize/4)}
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
// so that handlers have written all that they will. After Close or Discard, it only returns [fs.ErrClosed].
//
// As [Save] does, Close replaces a file whole or not at all, keeps its permissions, and returns once the data is on the disk.
//
// Call Close only when all has gone well, and defer [File.Discard] for the other cases. After defer f.Close(), Close cannot tell whether
// its function has failed. So it discards a file that is still open, and if all members do that, the job ends: with the program's error, or else with one that says so.
func (f *File) Close() (err error) {
	panicked := recover()
	defer distcore.KeepPanicking(panicked)
	switch {
	case f.closed == nil:
		return f.explain(fs.ErrClosed)
	case panicked != nil || callers.IsPanicking() || callers.IsExiting():
		f.abandon(panicked, false)
	case callers.IsDeferred():
		f.abandon(nil, true)
	default:
		defer f.drop()
		return f.commit()
	}
	return f.explain(errDiscarded)
}

// Discard closes the file without writing it, so that an old one stays. After Close or Discard, it does nothing.
//
// Otherwise it is collective. Other members may call Close instead, which then fails. Like [shmem.Array.Free], it may be deferred.
func (f *File) Discard() {
	panicked := recover()
	defer distcore.KeepPanicking(panicked)
	if f.closed != nil {
		f.abandon(panicked, false)
	}
}

var errDiscarded = errors.New("the file was discarded, by Discard or by a deferred Close")

func (f *File) abandon(panicked any, isDeferredClose bool) {
	f.drop()
	c := f.closing
	c.CleanUp(panicked, func() {
		if isUnnoticed, _ := f.meet(errDiscarded, isDeferredClose); isUnnoticed {
			c.PE().Fail(c.Faultf("%s has not been written, as a deferred Close cannot tell whether it is complete; defer Discard instead, and call Close at the end", f.path))
		}
	})
}

// meet is the step in which members learn whether all want the file, and whether all have come from a deferred Close.
func (f *File) meet(refusal error, isDeferredClose bool) (areAllDeferred bool, err error) {
	if err := f.closing.Agree("files", f.path); err != nil {
		return false, err
	}
	return f.closing.Sum(oneIf(!isDeferredClose)) == 0, sharedfile.Settle(f.closing, f.path, refusal)
}

func (f *File) commit() error {
	c := f.closing
	if _, err := f.meet(nil, false); err != nil {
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

func (f *File) drop() {
	f.seal()
	f.output.Drop()
	f.closed()
	f.closed, f.compressor, f.packed = nil, nil, nil
}
