package fileset

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/farside/farside/dist/internal/plaintext"
)

// Contents are the bytes that a file had when it was listed. What has been appended since is not among them.
type Contents struct {
	listed  *File
	file    descriptor
	checked stamp // what the file had when it was last known to be the listed one
}

// Open opens a file that is no stream, on any host, and checks that it is the listed one or a copy.
func (f *File) Open() (*Contents, error) {
	file, err := openDescriptor(f.Path)
	if err != nil {
		return nil, err
	}
	c := &Contents{f, file, f.stamp}
	if err := c.check("it has changed since, or each host has a file of its own there"); err != nil {
		file.close()
		return nil, err
	}
	return c, nil
}

const changedWhileRead = "it changed while it was read"

// Close returns an error if the file has been cut or rewritten since Open.
func (c *Contents) Close() error {
	defer c.file.close()
	opened := c.checked
	if err := c.check(changedWhileRead); err != nil {
		return err
	}
	if c.checked.modified != opened.modified && c.checked.size == opened.size { // a write that the sample missed, and not an append
		return c.errorf("the file was written to while it was read")
	}
	return nil
}

// ReadAt gives io.EOF only at the listed size. An earlier end is an error.
func (c *Contents) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.file.ReadAt(p[:min(int64(len(p)), max(c.listed.Size-offset, 0))], offset)
	if errors.Is(err, io.EOF) {
		return n, c.tooShort(changedWhileRead)
	} else if err == nil && n < len(p) {
		return n, io.EOF
	}
	return n, err
}

// HasGrown reports whether the file now goes on past its listed size.
func (c *Contents) HasGrown() bool {
	n, _ := c.file.ReadAt(make([]byte, 1), c.listed.Size)
	return n > 0
}

// check raises an alarm only for what it has read, never for attributes, which a client of NFS may have cached.
func (c *Contents) check(reason string) error {
	now, err := c.file.stamp()
	if err != nil || now == c.checked {
		return err
	}
	_, sample, err := takeSample(c.file, c.listed.Size, make([]byte, plaintext.HeadSize))
	switch {
	case errors.Is(err, io.EOF):
		return c.tooShort(reason)
	case err != nil:
		return err
	case sample != c.listed.sample:
		return c.errorf("the file holds other bytes than when it was listed: %s", reason)
	}
	c.checked = now
	return nil
}

func (c *Contents) tooShort(reason string) error {
	return c.errorf("the file is shorter than the %d bytes that were listed: %s", c.listed.Size, reason)
}

func (c *Contents) errorf(format string, args ...any) error {
	return &fs.PathError{Op: "read", Path: c.listed.Path, Err: fmt.Errorf(format, args...)}
}
