// Package packtest compresses and encodes text for tests.
package packtest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"

	"github.com/farside/farside/internal/tools/must"
)

// Bzip2OneTwo is what bzip2 makes of "one\ntwo\n". Go's library cannot write that format.
const Bzip2OneTwo = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\xa7\x14\x2b\x77\x00\x00\x02\xc1\x80\x00\x10\x02\x01\x84\x80\x20\x00\x21\x80\x0c\x02\x38\xf5\x1b\x8b\xb9\x22\x9c\x28\x48\x53\x8a\x15\xbb\x80"

// SkippableFrame is a zstd frame that holds no text, as pzstd puts before each of its own.
const SkippableFrame = "\x50\x2a\x4d\x18\x04\x00\x00\x00size"

// Gzip returns one gzip stream.
func Gzip(text string) string {
	return pack(text, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

// Zstd returns one zstd frame.
func Zstd(text string) string {
	return pack(text, func(w io.Writer) io.WriteCloser {
		return must.Get(zstd.NewWriter(w, zstd.WithZeroFrames(true), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16)))
	})
}

// XZ returns one xz stream, with a block for each 4 KiB.
func XZ(text string) string {
	return pack(text, func(w io.Writer) io.WriteCloser {
		return must.Get(xz.WriterConfig{DictCap: 1 << 12, BlockSize: 1 << 12}.NewWriter(w))
	})
}

func pack(text string, open func(io.Writer) io.WriteCloser) string {
	var packed bytes.Buffer
	w := open(&packed)
	_, err := io.WriteString(w, text)
	must.Do(errors.Join(err, w.Close()))
	return packed.String()
}

// UTF16 returns text in that encoding, after a byte order mark.
func UTF16(text string, isBigEndian bool) string {
	return must.Get(unicode.UTF16(unicode.Endianness(!isBigEndian), unicode.UseBOM).NewEncoder().String(text))
}
