package textsplit

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/farside/farside/dist/internal/fileset"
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

// split calls f for the lines of a text, which comes from contents unless that is nil. The lines of a chunk share one string.
func (r *Reader) split(text io.Reader, contents *fileset.Contents, f func(string) error) error {
	var count int64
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
			pass, end = passAnyLines, bytes.LastIndexAny(r.buffer[:filled], "\r\n")+1
		} else if bytes.IndexByte(fresh, '\n') >= 0 { // far quicker than LastIndexByte within a huge line
			end = bytes.LastIndexByte(r.buffer[:filled], '\n') + 1
		}
		passed, err := pass(string(r.buffer[start:end]), f)
		if count += passed; err != nil {
			return badLine{err, count + 1}
		}
		if held = filled - end; end > 0 {
			copy(r.buffer, r.buffer[end:filled])
		}
		switch {
		case readErr == nil:
			continue
		case errors.Is(readErr, errZero):
			return badLine{errZero, count + 1}
		case !errors.Is(readErr, io.EOF):
			return readErr
		case held == 0:
			return nil
		case contents != nil && contents.HasGrown():
			return badLine{errUnfinished, count + 1}
		}
		if err := f(string(r.buffer[:held])); err != nil {
			return badLine{err, count + 1}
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
func passAnyLines(lines string, f func(string) error) (count int64, err error) {
	// Each search is made again only when its find has been passed, so a text with one kind of end takes linear time.
	feed, ret := -1, -1
	for at := 0; at < len(lines); count++ {
		if ret < at {
			ret = indexFrom(lines, at, '\r')
		}
		if feed < at {
			feed = indexFrom(lines, at, '\n')
		}
		end := min(feed, ret)
		if err := f(lines[at:end]); err != nil {
			return count, err
		}
		if at = end + 1; feed == ret+1 {
			at++
		}
	}
	return count, nil
}

// indexFrom returns the first place of b from an offset on, or else the text's length.
func indexFrom(text string, offset int, b byte) int {
	if i := strings.IndexByte(text[offset:], b); i >= 0 {
		return offset + i
	}
	return len(text)
}
