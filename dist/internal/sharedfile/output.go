package sharedfile

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/farside/farside/internal/core/distcore"
)

// An Output is a file to which each member adds bytes by itself, and which gets them in the order of ranks at the end.
// Until then they lie in spools, and nothing has a name.
type Output struct {
	spool
	path     string
	isStream bool
	stream   *stream     // only the first member has it
	workDir  os.FileInfo // if the path is relative
}

// NewOutput is collective. It fails now for what would keep Commit from making the file. Otherwise Drop must follow.
func NewOutput(c distcore.Call, path string) (*Output, error) {
	o := &Output{path: path}
	var err error
	if c.Rank() == 0 {
		o.stream, err = openStream(path)
	}
	if err := Settle(c, path, err); err != nil {
		return nil, err
	}
	if o.isStream = distcore.Broadcast(c, 0, []bool{o.stream != nil})[0]; o.isStream {
		o.folder = os.TempDir() + "/"
		return o, nil
	}
	trial, err := Create(c, path)
	if err != nil {
		return nil, err
	}
	o.folder, o.isHead = trial.folder, c.Rank() == 0
	_ = trial.Finish(errors.New("only a trial"))
	if !filepath.IsAbs(path) {
		o.workDir, _ = os.Stat(".")
	}
	return o, nil
}

// Commit is collective, and fails on all members or on none. It puts the file in place, as Finish does.
func (o *Output) Commit(c distcore.Call) error {
	if o.isStream {
		return o.pour(c)
	}
	var err error
	if now, _ := os.Stat("."); o.workDir != nil && !os.SameFile(o.workDir, now) {
		err = errors.New("the working directory has changed since the file was created")
	}
	if err := Settle(c, o.path, err); err != nil {
		return err
	}
	head := o.size
	f, err := create(c, o.path, &o.spool)
	if err != nil {
		return err
	}
	f.size = c.Sum(head - o.size) // the bytes that have become the draft's
	return f.Finish(f.Append(o.size, o.drain))
}

// pour has the first member write all the bytes to its stream.
func (o *Output) pour(c distcore.Call) error {
	f := &File{call: c, path: o.path, isWriter: distcore.Gather(c, o.stream != nil), sendersPerWriter: 1}
	if o.stream != nil {
		f.sink = o.stream
	}
	return f.Append(o.size, o.drain)
}

// Drop frees what the member holds. It is not collective.
func (o *Output) Drop() {
	_ = o.close()
	if o.stream != nil {
		o.stream.Close()
	}
}
