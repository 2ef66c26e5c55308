package dist

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/farside/farside/dist/internal/archive"
	"github.com/farside/farside/dist/internal/sharedfile"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// Load replaces the contents of parts with what [Save] wrote to a file. They must be as many as were saved,
// in the same order, and of the same types. The names of types may have changed, but not those of fields.
//
// If the team has the size of the one that saved, each member gets its own slice back. Otherwise the elements are shared in order,
// as by [Block]. To keep another split, use [Share], and for what every member holds, [Same]. A shared array must have the same length, and may have any block size.
//
// Load is collective, as Save is. It refuses a file that is damaged, cut short or of other types. Every member then gets the cause,
// and no part has changed: Load keeps the old contents until it has read all the new. For a missing file, the error is [io/fs.ErrNotExist].
func Load(t *shmem.Team, path string, parts ...any) error {
	c, err := beginFileCall(t, "dist.Load", path, parts)
	if err != nil {
		return err
	}
	file, size, err := sharedfile.Open(c.Call, path)
	if err != nil {
		return err
	}
	defer file.Close()
	index, err := archive.ReadIndex(file, size)
	if err := c.settle(err); err != nil {
		return err
	}
	// The index holds the checksums of all chunks, so members that agree on it cannot mix two versions.
	if sums := distcore.Gather(c.Call, index.Checksum); slices.Min(sums) != slices.Max(sums) {
		return c.settle(sharedfile.ErrNotShared)
	}
	sources, err := c.match(index, &archive.Reader{File: file})
	if err := c.settle(err); err != nil {
		return err
	}
	commits := make([]func(), len(c.pieces))
	for i, p := range c.pieces {
		commits[i], err = p.stage(sources[i])
		if err := c.settle(err); err != nil {
			return err
		}
	}
	for _, commit := range commits {
		commit()
	}
	c.Barrier()
	for _, f := range c.afterLoad {
		f()
	}
	return nil
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// A source is a part of a file.
type source struct {
	distcore.Call
	archive.Part
	reader                *archive.Reader
	layout                *archive.Layout
	index, total, writers int // its place in the file, its number of records, and the size of the team that saved
	// otherRecord is the type of its records, if it is one of a converter's other forms.
	otherRecord reflect.Type
}

func (s source) isSameSize() bool { return s.writers == s.Size() }

// refuse names the part in an error.
func (s source) refuse(err error) error { return inPart(s.index, err) }

// match returns the source of each part, if their types are the file's.
func (c fileCall) match(index *archive.Index, reader *archive.Reader) ([]source, error) {
	if len(index.Parts) != len(c.pieces) {
		return nil, fmt.Errorf("the number of parts is %d in the file, but %d here", len(index.Parts), len(c.pieces))
	}
	sources := make([]source, len(c.pieces))
	for i, stored := range index.Parts {
		text, layout := c.pieces[i].storedAs()
		var otherRecord reflect.Type
		if stored.Type != text {
			if p, isConverter := c.pieces[i].(converter); isConverter {
				otherRecord = p.otherForms()[stored.Type]
			}
			if otherRecord == nil {
				return nil, fmt.Errorf("part %d is %.2000q in the file, but %q here", i+1, stored.Type, text)
			}
			layout = archive.LayoutOf(otherRecord, true)
		}
		if err := layout.Check(stored.Chunks); err != nil {
			return nil, err
		}
		sources[i] = source{c.Call, stored, reader, layout, i, stored.Records(index.Writers), index.Writers, otherRecord}
	}
	return sources, nil
}

// read returns a range of the records as a new slice, which is nil if it is empty.
func (s source) read(slice reflect.Type, start, end int) (reflect.Value, error) {
	if start == end {
		return reflect.Zero(slice), nil
	}
	values := reflect.MakeSlice(slice, end-start, end-start)
	return values, s.reader.Read(s.layout, s.Chunks, start, values)
}
