package plaintext

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// maxWindow bounds how much earlier text a stream may refer to, and so the memory that it takes.
// It is the most that the zstd and xz commands write.
const maxWindow = 2 << 30

type readerFunc func(p []byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (*Decoder) openGzip(source *bufio.Reader) (io.Reader, error) {
	stream, err := gzip.NewReader(source)
	if err != nil {
		return nil, err
	}
	stream.Multistream(false) // it would refuse zeros after a stream
	return stream, nil
}

func (*Decoder) openBzip2(source *bufio.Reader) (io.Reader, error) {
	const afterLastStream = bzip2.StructuralError("bad magic value in continuation file")
	streams := bzip2.NewReader(source)
	return readerFunc(func(p []byte) (int, error) {
		n, err := streams.Read(p)
		if !errors.Is(err, afterLastStream) {
			return n, err
		}
		// The library has read into what follows, which may only be zeros.
		_ = source.UnreadByte()
		if last, _ := source.ReadByte(); last != 0 {
			return n, errTrailer
		}
		return n, io.EOF
	}), nil
}

func (d *Decoder) openZstd(source *bufio.Reader) (_ io.Reader, err error) {
	if d.zstd == nil {
		// With a concurrency of 1 it starts no goroutine, and needs no Close. In its low-memory mode it would move the whole window for each MiB.
		d.zstd, err = zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false),
			zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
	} else {
		err = d.zstd.Reset(source)
	}
	if err != nil {
		return nil, err
	}
	return readerFunc(func(p []byte) (int, error) {
		n, err := d.zstd.Read(p)
		if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
			err = fmt.Errorf("it is damaged, or needs a window of more than %d GiB: %w", maxWindow>>30, err)
		}
		return n, err
	}), nil
}

func (*Decoder) openXZ(source *bufio.Reader) (io.Reader, error) {
	// The library takes an end within a block's header for the end of a stream, and looks for the next stream.
	// So the data is whole only if it meets the end just once.
	end := io.EOF
	return xz.ReaderConfig{DictCap: maxWindow}.NewReader(readerFunc(func(p []byte) (int, error) {
		n, err := source.Read(p)
		switch {
		case err == nil, n > 0 && errors.Is(err, io.EOF):
			return n, nil
		case errors.Is(err, io.EOF):
			err, end = end, io.ErrUnexpectedEOF
		}
		return n, err
	}))
}
