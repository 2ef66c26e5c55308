package archive

import (
	"io"
	"reflect"
	"slices"
)

// A Reader reads the chunks that ReadIndex has listed.
type Reader struct {
	File   io.ReaderAt
	buffer []byte
}

// Check returns an error unless each chunk has room for its records. Only then may their number size an allocation.
func (l *Layout) Check(chunks []Chunk) error {
	for _, c := range chunks {
		if c.Records > c.Size/l.least || l.isFixed && c.Size != c.Records*l.least {
			return c.malformed()
		}
	}
	return nil
}

func (c Chunk) malformed() error {
	return Damaged("the %d bytes from byte %d on are not %d records", c.Size, c.Offset, c.Records)
}

// Read fills a slice with the records of some chunks that have passed Check, after skipping so many.
func (r *Reader) Read(l *Layout, chunks []Chunk, skip int, slice reflect.Value) error {
	values, first := runOf(slice), -skip // the place in values of the chunk's first record
	for _, c := range chunks {
		var err error
		switch from, to := max(first, 0), min(first+c.Records, values.len); {
		case from >= to:
		case !l.isDense:
			err = r.decode(l, c, values, first, runOf(reflect.MakeSlice(slice.Type(), 1, 1)))
		case to-from == c.Records:
			err = r.fill(values.bytes(from, c.Records), c)
		default:
			err = r.load(c)
			copy(values.bytes(from, to-from), r.buffer[(from-first)*l.stride:])
		}
		first += c.Records
		if err != nil {
			return err
		}
	}
	return nil
}

// decode puts the records that fall outside values in spare.
func (r *Reader) decode(l *Layout, c Chunk, values run, first int, spare run) error {
	if err := r.load(c); err != nil {
		return err
	}
	rest, ok := r.buffer, true
	for i := first; i < first+c.Records && ok; i++ {
		if i >= 0 && i < values.len {
			rest, ok = l.next(rest, values.at(i))
		} else {
			rest, ok = l.next(rest, spare.at(0))
		}
	}
	if !ok || len(rest) > 0 {
		return c.malformed()
	}
	return nil
}

func (r *Reader) load(c Chunk) error {
	r.buffer = slices.Grow(r.buffer[:0], c.Size)[:c.Size]
	return r.fill(r.buffer, c)
}

func (r *Reader) fill(b []byte, c Chunk) error {
	if err := readAt(r.File, b, c.Offset); err != nil {
		return err
	}
	if checksum(b) != c.Checksum {
		return Damaged("the %d bytes from byte %d on fail the checksum", c.Size, c.Offset)
	}
	return nil
}
