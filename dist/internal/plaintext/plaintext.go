// Package plaintext turns what a file holds into text: it undoes compression and UTF-16, and refuses binary data.
// The first bytes decide, never the name.
package plaintext

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"

	"github.com/farside/farside/internal/base/textfile"
)

// HeadSize is how many bytes at the start of a file, or of what it decompresses to, tell its form.
const HeadSize = 4 << 10

// ErrBinary says that a file's head is not text.
var ErrBinary = errors.New("binary data, not text")

// A Form is how a file holds its text.
type Form uint8

const (
	Plain      Form = iota // as it is
	Marked                 // as it is, after UTF8Mark
	UTF16                  // after a byte order mark
	Compressed             // in any of the other forms, inside a compression
	Binary
)

// UTF8Mark is the byte order mark with which Windows programs start UTF-8.
const UTF8Mark = "\ufeff"

// FormOf returns the form of a file, given its first HeadSize bytes or else all of them.
func FormOf(path string, head []byte) Form {
	switch {
	case compressionOf(path, head) != nil:
		return Compressed
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}), bytes.HasPrefix(head, []byte{0xfe, 0xff}):
		return UTF16
	case isBinary(head):
		return Binary
	case bytes.HasPrefix(head, []byte(UTF8Mark)):
		return Marked
	}
	return Plain
}

// isBinary holds for a head with a zero byte, which is how grep and git tell. Some formats, as Protocol Buffers, go far without one.
// So it also holds for one that is not UTF-8 and is strewn with control characters. Text in an older encoding has next to none.
func isBinary(head []byte) bool {
	if bytes.IndexByte(head, 0) >= 0 {
		return true
	} else if utf8.Valid(withoutLastRune(head)) {
		return false
	}
	controls := 0
	for _, b := range head {
		if b < ' ' && strings.IndexByte(textControls, b) < 0 {
			controls++
		}
	}
	return controls > len(head)/32 // random bytes have twice as many
}

// textControls are white space, what terminals take, and what Hive and ASCII separate fields with.
const textControls = "\t\n\v\f\r" + "\a\b\x1a\x1b" + "\x01\x02\x03\x1c\x1d\x1e\x1f"

// withoutLastRune drops what may be a character that goes on after the head.
func withoutLastRune(head []byte) []byte {
	for i := len(head) - 1; i >= max(len(head)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(head[i]) {
			return head[:i]
		}
	}
	return head
}

// A Decoder reads one file at a time, and keeps for the next what is costly to make. Its zero value is ready.
type Decoder struct {
	zstd *zstd.Decoder // has a whole window, however short the file
}

// NewReader returns the text of a whole file in any form, without a byte order mark. It does not seek.
// The text ends in io.EOF only if the file's compressed data is whole.
func (d *Decoder) NewReader(path string, file io.Reader) (io.Reader, error) {
	head, content, err := peek(file)
	if err != nil {
		return nil, err
	}
	if c := compressionOf(path, head); c != nil {
		if len(head) == 0 {
			return nil, c.explain(errEmpty)
		}
		content = &decompressor{compression: c, decoder: d, source: bufio.NewReaderSize(content, 32<<10)}
		if head, content, err = peek(content); err != nil {
			return nil, err
		}
	}
	if form := FormOf("", head); form == UTF16 || form == Marked {
		if head, content, err = peek(textfile.Decode(content)); err != nil {
			return nil, err
		}
	}
	if isBinary(head) {
		return nil, ErrBinary
	}
	return content, nil
}

// peek returns the head of r, and a reader of all of r. It reads nothing after an end, which a terminal gives only once.
func peek(r io.Reader) (head []byte, all io.Reader, err error) {
	head, err = io.ReadAll(io.LimitReader(r, HeadSize))
	if len(head) < HeadSize {
		return head, bytes.NewReader(head), err
	}
	return head, io.MultiReader(bytes.NewReader(head), r), err
}
