package plaintext

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// A compression is a format whose files are a run of streams.
type compression struct {
	name       string
	extensions []string
	magics     []string // the ways in which a stream may begin; '?' stands for any byte
	// open returns the content of one or more streams, and leaves source at their end.
	open func(d *Decoder, source *bufio.Reader) (io.Reader, error)
}

var compressions = []compression{
	{"gzip", []string{".gz", ".bgz"}, []string{"\x1f\x8b"}, (*Decoder).openGzip},
	{"zstd", []string{".zst", ".zstd"}, []string{"\x28\xb5\x2f\xfd", "?\x2a\x4d\x18"}, (*Decoder).openZstd},
	// "BZh" alone may begin a text, so the marker of a block or of the end must follow.
	{"bzip2", []string{".bz2"}, []string{"BZh?1AY&SY", "BZh?\x17\x72\x45\x38\x50\x90"}, (*Decoder).openBzip2},
	{"xz", []string{".xz"}, []string{"\xfd7zXZ\x00"}, (*Decoder).openXZ},
}

// compressionOf returns nil for a file that is not compressed. The name matters only
// if the file ends within a magic number, as an empty one from a failed download does.
func compressionOf(path string, head []byte) *compression {
	for i := range compressions {
		c := &compressions[i]
		for _, magic := range c.magics {
			if agree(head, magic) && (len(head) >= len(magic) || slices.Contains(c.extensions, strings.ToLower(filepath.Ext(path)))) {
				return c
			}
		}
	}
	return nil
}

// agree reports whether head fits a magic number, as far as both go.
func agree(head []byte, magic string) bool {
	for i := range min(len(head), len(magic)) {
		if head[i] != magic[i] && magic[i] != '?' {
			return false
		}
	}
	return true
}

var (
	errEmpty   = errors.New("the file is empty")
	errTrailer = errors.New("something else follows its end")
)

// explain names the format in an error of its library.
func (c *compression) explain(err error) error {
	_, isFromFile := errors.AsType[*fs.PathError](err)
	switch {
	case isFromFile:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("the %s data is cut short: %w", c.name, io.ErrUnexpectedEOF)
	}
	return fmt.Errorf("cannot decompress the %s data: %w", c.name, err)
}

// A decompressor reads all the streams of a file.
type decompressor struct {
	*compression
	decoder *Decoder
	source  *bufio.Reader
	stream  io.Reader // nil between streams
	err     error
}

func (d *decompressor) Read(p []byte) (n int, err error) {
	for n == 0 && d.err == nil && len(p) > 0 {
		if d.stream == nil {
			d.err = d.nextStream()
		} else if n, err = d.stream.Read(p); errors.Is(err, io.EOF) {
			d.stream = nil
		} else if err != nil {
			d.err = d.explain(err)
		}
	}
	return n, d.err
}

// nextStream passes the zeros with which tar and dd fill a block. Any other bytes must be a stream, as they may have been one.
func (d *decompressor) nextStream() (err error) {
	if err := skipZeros(d.source); err != nil {
		return err
	}
	head, _ := d.source.Peek(2) // an error comes again when the library reads
	if !slices.ContainsFunc(d.magics, func(magic string) bool { return agree(head, magic) }) {
		return d.explain(errTrailer)
	}
	if d.stream, err = d.open(d.decoder, d.source); err != nil {
		return d.explain(err)
	}
	return nil
}

func skipZeros(source *bufio.Reader) error {
	for {
		if _, err := source.Peek(1); err != nil {
			return err
		}
		buffered, _ := source.Peek(source.Buffered())
		rest := bytes.TrimLeft(buffered, "\x00")
		if _, err := source.Discard(len(buffered) - len(rest)); err != nil || len(rest) > 0 {
			return err
		}
	}
}
