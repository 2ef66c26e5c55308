// Package textsplit reads the lines of a piece of a file. A line belongs to the piece in which it begins.
package textsplit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/farside/farside/dist/internal/fileset"
	"github.com/farside/farside/dist/internal/plaintext"
	"github.com/farside/farside/internal/core/distcore"
)

// A Reader reads pieces, one at a time. Its zero value is ready.
type Reader struct {
	Meter   *distcore.Meter // counts what Read reads; the caller enters each piece
	decoder plaintext.Decoder
	buffer  []byte
	feeds   []int // working space for passAnyLines
	count   int64 // the lines of the piece so far
}

// A Consumer takes the lines of one piece. Its functions may return ErrEnough, or an error from AtLine.
type Consumer struct {
	Line func(line string) error // gets each line without its end
	// Borrows promises that nothing refers to a line once Line has returned, which saves a copy.
	Borrows bool
	// IsOpen, if set, reports whether a record goes on past the piece. Line then gets the following lines too, until it has enough.
	IsOpen func() bool
	End    func() error // if set, follows the last line
}

// ErrEnough tells a Reader that a Consumer wants no more lines. It is no failure.
var ErrEnough = errors.New("enough lines")

// Read gives the lines of a piece to c. An error names the file, and the line if it concerns one.
// A file that starts with binary data gives no lines and no error, but isBinary.
func (r *Reader) Read(p *fileset.Piece, c Consumer) (isBinary bool, err error) {
	r.prepare()
	if p.IsStream {
		err = r.ofStream(p.Path, c)
	} else {
		err = r.ofFile(p, c)
	}
	if bad, ok := errors.AsType[badLine](err); ok {
		return false, fmt.Errorf("%s:%d: %w", p.Path, bad.number, bad.error)
	} else if errors.Is(err, plaintext.ErrBinary) {
		return true, nil
	}
	if _, isNamed := errors.AsType[*fs.PathError](err); err != nil && !isNamed {
		err = &fs.PathError{Op: "read", Path: p.Path, Err: err}
	}
	return false, err
}

func (r *Reader) prepare() {
	if r.buffer == nil {
		r.buffer = make([]byte, chunkSize)
	}
	r.count = 0
}

// finish returns how a piece has ended, given how its lines have.
func (c Consumer) finish(err error) error {
	if errors.Is(err, ErrEnough) {
		return nil
	} else if err == nil && c.End != nil {
		return c.End()
	}
	return err
}

func (r *Reader) ofStream(path string, c Consumer) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.ofWhole(path, file, nil, c)
}

func (r *Reader) ofFile(p *fileset.Piece, c Consumer) error {
	contents, err := p.Open()
	if err != nil {
		return err
	}
	if p.IsPlain() {
		err = r.ofPlain(p, contents, c)
	} else {
		err = r.ofWhole(p.Path, io.NewSectionReader(contents, 0, p.Size), contents, c)
	}
	return cmp.Or(contents.Close(), err) // a change explains whatever else went wrong
}

func (r *Reader) ofWhole(path string, file io.Reader, contents *fileset.Contents, c Consumer) error {
	text, err := r.decoder.NewReader(path, r.Meter.Count(file))
	if err != nil {
		return err
	}
	return c.finish(r.split(text, contents, c))
}

func (r *Reader) ofPlain(p *fileset.Piece, contents *fileset.Contents, c Consumer) error {
	first, err := r.findLine(contents, p.Start, p.End)
	if err != nil || first >= p.End {
		return err
	}
	end, err := r.findLine(contents, p.End, p.Size)
	if err != nil {
		return err
	}
	first = afterMark(p, first)
	err = r.split(r.Meter.Count(io.NewSectionReader(contents, first, end-first)), contents, c)
	if err == nil && c.IsOpen != nil && c.IsOpen() {
		err = r.split(io.NewSectionReader(contents, end, p.Size-end), contents, Consumer{Line: func(line string) error {
			if err := c.Line(line); err != nil || c.IsOpen() {
				return err
			}
			return ErrEnough
		}})
	}
	err = c.finish(err)
	if bad, ok := errors.AsType[badLine](err); ok && p.Start > 0 {
		before, err := r.countLines(io.NewSectionReader(contents, 0, first))
		if err != nil {
			return err
		}
		return badLine{bad.error, before + bad.number}
	}
	return err
}

// afterMark returns where the text of the line at an offset begins.
func afterMark(p *fileset.Piece, offset int64) int64 {
	if offset == 0 && p.Form == plaintext.Marked {
		return int64(len(plaintext.UTF8Mark))
	}
	return offset
}

// findLine returns where the first line from an offset on begins, if that is before limit, and otherwise limit or more.
// It looks no further, so the pieces within a huge line take linear time together.
func (r *Reader) findLine(text io.ReaderAt, offset, limit int64) (int64, error) {
	if offset == 0 || offset == limit {
		return offset, nil
	}
	for at := offset - 1; at < limit; at += chunkSize - 1 { // chunks overlap, to keep a \r\n together
		n, err := text.ReadAt(r.buffer[:min(chunkSize, limit+1-at)], at)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		chunk := r.buffer[:n]
		if i := indexLineEnd(chunk[:min(n, chunkSize-1)]); i >= 0 {
			if bytes.HasPrefix(chunk[i:], crlf) {
				i++
			}
			return at + int64(i) + 1, nil
		}
	}
	return limit, nil
}

func indexLineEnd(text []byte) int {
	feed := bytes.IndexByte(text, '\n')
	if ret := bytes.IndexByte(text, '\r'); ret >= 0 && (feed < 0 || ret < feed) {
		return ret
	}
	return feed
}

func (r *Reader) countLines(text io.Reader) (count int64, err error) {
	for last := byte(0); err == nil; {
		var n int
		if n, err = text.Read(r.buffer); n == 0 {
			continue
		}
		chunk := r.buffer[:n]
		count += int64(bytes.Count(chunk, crlf[:1]) + bytes.Count(chunk, crlf[1:]) - bytes.Count(chunk, crlf))
		if last == '\r' && chunk[0] == '\n' {
			count--
		}
		last = chunk[n-1]
	}
	if errors.Is(err, io.EOF) {
		return count, nil
	}
	return count, err
}
