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
	Meter   *distcore.Meter
	decoder plaintext.Decoder
	buffer  []byte
	feeds   []int // working space for passAnyLines
}

// Lines calls f for each line of a piece, without its end. An error names the file, and the line if it concerns one.
// A file that starts with binary data gives no lines and no error, but isBinary.
func (r *Reader) Lines(p *fileset.Piece, f func(line string) error) (isBinary bool, err error) {
	if r.buffer == nil {
		r.buffer = make([]byte, chunkSize)
	}
	r.Meter.Enter(p.Path, p.Bytes())
	defer r.Meter.Leave()
	if p.IsStream {
		err = r.ofStream(p.Path, f)
	} else {
		err = r.ofFile(p, f)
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

func (r *Reader) ofStream(path string, f func(string) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.ofWhole(path, file, nil, f)
}

func (r *Reader) ofFile(p *fileset.Piece, f func(string) error) error {
	contents, err := p.Open()
	if err != nil {
		return err
	}
	if p.IsPlain() {
		err = r.ofPlain(p, contents, f)
	} else {
		err = r.ofWhole(p.Path, io.NewSectionReader(contents, 0, p.Size), contents, f)
	}
	return cmp.Or(contents.Close(), err) // a change explains whatever else went wrong
}

func (r *Reader) ofWhole(path string, file io.Reader, contents *fileset.Contents, f func(string) error) error {
	text, err := r.decoder.NewReader(path, r.Meter.Count(file))
	if err != nil {
		return err
	}
	return r.split(text, contents, f)
}

func (r *Reader) ofPlain(p *fileset.Piece, contents *fileset.Contents, f func(string) error) error {
	first, err := r.findLine(contents, p.Start, p.End)
	if err != nil || first >= p.End {
		return err
	}
	end := p.End
	if end < p.Size {
		if end, err = r.findLine(contents, p.End, p.Size); err != nil {
			return err
		}
	}
	if first == 0 && p.Form == plaintext.Marked {
		first = int64(len(plaintext.UTF8Mark))
	}
	err = r.split(r.Meter.Count(io.NewSectionReader(contents, first, end-first)), contents, f)
	if bad, ok := errors.AsType[badLine](err); ok && p.Start > 0 {
		before, err := r.countLines(io.NewSectionReader(contents, 0, first))
		if err != nil {
			return err
		}
		return badLine{bad.error, before + bad.number}
	}
	return err
}

// findLine returns where the first line from an offset on begins, if that is before limit, and otherwise limit or more.
// It looks no further, so the pieces within a huge line take linear time together.
func (r *Reader) findLine(text io.ReaderAt, offset, limit int64) (int64, error) {
	if offset == 0 {
		return 0, nil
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
