package plaintext

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// deflate is the only method of gzip.
const deflate = 8

// A Compressor writes one stream in the compression that a file's name asks for. Such streams may follow each other in a file.
// It passes on as they are the bytes of any other file, and bytes that are compressed already. So its first write must hold their head.
type Compressor struct {
	// Plain says that the first bytes had to be compressed, and Packed that they were so already.
	Plain, Packed bool

	format *compression // nil if the name asks for none
	out    io.Writer
	stream io.WriteCloser
}

// NewCompressor returns a Compressor for a file, which writes to out.
func NewCompressor(path string, out io.Writer) *Compressor {
	c, extension := &Compressor{out: out}, strings.ToLower(filepath.Ext(path))
	for i := range compressions {
		// BGZF's readers need its own blocks, not just any gzip.
		if slices.Contains(compressions[i].extensions, extension) && extension != ".bgz" {
			c.format = &compressions[i]
		}
	}
	return c
}

func (c *Compressor) Write(b []byte) (int, error) {
	if c.format != nil && !c.Plain && !c.Packed {
		// Binary data may start with gzip's short magic number by chance, so its method must follow.
		c.Packed = compressionOf("", b) == c.format && (c.format.name != "gzip" || len(b) > 2 && b[2] == deflate)
		c.Plain = !c.Packed
	}
	if !c.Plain {
		return c.out.Write(b)
	}
	if err := c.start(); err != nil {
		return 0, err
	}
	return c.stream.Write(b)
}

func (c *Compressor) start() (err error) {
	if c.stream != nil {
		return nil
	}
	var stream io.WriteCloser
	switch c.format.name {
	case "gzip":
		stream = gzip.NewWriter(c.out)
	case "zstd":
		stream, err = zstd.NewWriter(c.out, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)) // it then starts no goroutine
	case "xz":
		stream, err = xz.NewWriter(c.out)
	default:
		err = fmt.Errorf("cannot compress with %s; end the name in .gz, .zst or .xz", c.format.name)
	}
	if err == nil {
		c.stream = stream
	}
	return err
}

// Finish ends the stream. If evenEmpty, there is one though nothing was written, as a compressed file needs at least one.
func (c *Compressor) Finish(evenEmpty bool) error {
	if c.format == nil || !c.Plain && !evenEmpty {
		return nil
	}
	if err := c.start(); err != nil {
		return err
	}
	return c.stream.Close()
}
