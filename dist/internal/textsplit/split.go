package textsplit

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/farside/farside/dist/internal/fileset"
	"github.com/farside/farside/internal/base/mem"
)

const chunkSize = 32 << 10

var (
	crlf          = []byte("\r\n")
	errZero       = errors.New("a zero byte: the file is damaged here, or is not text")
	errUnfinished = errors.New("the file is being written, and this line was not whole when it was listed")
)

// A badLine is an error at a line, which counts from 1.
type badLine struct {
	error
	number int64
}

func (b badLine) Unwrap() error { return b.error }

// AtLine puts an error at one of the lines that a Consumer has had, which count from 1. An error that has its line keeps it.
func AtLine(number int64, err error) error {
	if bad, ok := errors.AsType[badLine](err); ok {
		return bad
	}
	return badLine{err, number}
}

// split gives c the lines of a text, which comes from contents unless that is nil. The lines of a chunk share one string.
func (r *Reader) split(text io.Reader, contents *fileset.Contents, c Consumer) error {
	held := 0            // the bytes of an unfinished line, at the start of the buffer
	afterReturn := false // whether the last chunk ended in \r, to which a \n would belong
	for {
		if len(r.buffer)-held < chunkSize/2 {
			r.buffer = slices.Grow(r.buffer, len(r.buffer))[:2*len(r.buffer)]
		}
		n, readErr := text.Read(r.buffer[held:min(held+chunkSize, len(r.buffer))])
		fresh := r.buffer[held : held+n]
		if zero := bytes.IndexByte(fresh, 0); zero >= 0 {
			fresh, readErr = fresh[:zero], errZero
		}
		start, filled := 0, held+len(fresh)
		if len(fresh) > 0 {
			if afterReturn && fresh[0] == '\n' {
				start, fresh = 1, fresh[1:]
			}
			afterReturn = r.buffer[filled-1] == '\r'
		}
		pass, end := passFeedLines, start
		if bytes.IndexByte(fresh, '\r') >= 0 {
			pass, end = r.passAnyLines, bytes.LastIndexAny(r.buffer[:filled], "\r\n")+1
		} else if bytes.IndexByte(fresh, '\n') >= 0 { // far quicker than LastIndexByte within a huge line
			end = bytes.LastIndexByte(r.buffer[:filled], '\n') + 1
		}
		lines := mem.String(r.buffer[start:end])
		if !c.Borrows {
			lines = strings.Clone(lines)
		}
		passed, err := pass(lines, c.Line)
		r.count += passed
		if err != nil {
			return AtLine(r.count+1, err)
		}
		held = filled - end
		if end > 0 {
			copy(r.buffer, r.buffer[end:filled])
		}
		switch {
		case readErr == nil:
			continue
		case errors.Is(readErr, errZero):
			return AtLine(r.count+1, errZero)
		case !errors.Is(readErr, io.EOF):
			return readErr
		case held == 0:
			return nil
		case contents != nil && contents.HasGrown():
			return AtLine(r.count+1, errUnfinished)
		}
		if err := c.Line(string(r.buffer[:held])); err != nil {
			return AtLine(r.count+1, err)
		}
		return nil
	}
}

// passFeedLines calls f for lines that all end in \n, and returns how many it took.
func passFeedLines(lines string, f func(string) error) (count int64, err error) {
	for ; lines != ""; count++ {
		end := strings.IndexByte(lines, '\n')
		if err := f(lines[:end]); err != nil {
			return count, err
		}
		lines = lines[end+1:]
	}
	return count, nil
}

// passAnyLines is passFeedLines for lines that may also end in \r or \r\n.
// It finds all the \n first: if each \r comes before one, as on Windows, no line needs a second search.
func (r *Reader) passAnyLines(lines string, f func(string) error) (int64, error) {
	feeds, pairs := r.feeds[:0], 0
	for at := 0; ; at++ {
		length := strings.IndexByte(lines[at:], '\n')
		if length < 0 {
			break
		}
		at += length
		feeds = append(feeds, at)
		if length > 0 && lines[at-1] == '\r' {
			pairs++
		}
	}
	r.feeds = feeds
	if pairs < strings.Count(lines, "\r") {
		return passFeedLines(strings.ReplaceAll(strings.ReplaceAll(lines, "\r\n", "\n"), "\r", "\n"), f)
	}
	start := 0
	for i, feed := range feeds {
		end := feed
		if end > start && lines[end-1] == '\r' {
			end--
		}
		if err := f(lines[start:end]); err != nil {
			return int64(i), err
		}
		start = feed + 1
	}
	return int64(len(feeds)), nil
}
