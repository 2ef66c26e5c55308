package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"

	"github.com/farside/farside/shmem"
)

const maxK = 32

// A fasta is a file that the PEs read in rounds, each one block. As gzip cannot seek, every PE unpacks all of such a file.
type fasta struct {
	world    *shmem.Team
	file     *os.File
	size     int64
	unpacked io.Reader // nil for a plain file
	consumed int64     // of unpacked
	block    []byte
}

// A position is the start of a round, with all that matters of the text before it.
type position struct {
	Offset          int64
	InHeader, AtEnd bool
	Before          [maxK]byte // the end of the sequence so far
}

func openFASTA(world *shmem.Team, path string) (*fasta, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	f := &fasta{world: world, size: info.Size(), block: make([]byte, *blockSize)}
	if f.file, err = os.Open(path); err != nil {
		return nil, err
	}
	var text io.Reader = f.file
	magic := make([]byte, 2)
	if n, _ := f.file.ReadAt(magic, 0); string(magic) == "\x1f\x8b" || n == 0 && strings.HasSuffix(path, ".gz") { // an empty .gz is cut short
		if text, err = gzip.NewReader(f.file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	buffered := bufio.NewReader(text)
	start, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if start = bytes.TrimLeft(start, "\ufeff \t\r\n"); len(start) > 0 && start[0] != '>' && start[0] != ';' {
		return nil, fmt.Errorf("%s is not a FASTA file: it does not start with '>'", path)
	}
	if text != f.file {
		f.unpacked = buffered
	}
	return f, nil
}

// read returns the block at an offset, which is short at the end of the text. Offsets must grow.
func (f *fasta) read(offset int64) ([]byte, error) {
	var n int
	var err error
	if f.unpacked == nil {
		_, _ = f.file.Seek(offset, io.SeekStart) // for fractionRead
		n, err = f.file.ReadAt(f.block, offset)
	} else {
		_, err = io.CopyN(io.Discard, f.unpacked, offset-f.consumed)
		for more := 0; err == nil && n < len(f.block); n += more { // io.ReadFull would hide that a file is cut short
			more, err = f.unpacked.Read(f.block[n:])
		}
		f.consumed = offset + int64(n)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", f.file.Name(), err)
	}
	return f.block[:n], nil
}

// next reads a round. It returns the sequence in this PE's block, after the k-1 letters
// before that, so each k-mer goes to the PE that has its last base. It is collective.
func (f *fasta) next(at *position) ([]byte, error) {
	rank := f.world.Rank()
	block, err := f.read(at.Offset + int64(rank*len(f.block)))
	if err != nil {
		return nil, err
	}
	// Whether a block starts in a header depends on the last mark before it.
	type summary struct {
		size     int
		lastMark byte
	}
	mine, inHeader := summary{size: len(block)}, false
	if i := bytes.LastIndexAny(block, ">;\r\n"); i >= 0 {
		mine.lastMark = block[i]
	}
	for member, theirs := range shmem.Gather(f.world, mine) {
		if member == rank {
			inHeader = at.InHeader
		}
		if theirs.lastMark != 0 {
			at.InHeader = theirs.lastMark == '>' || theirs.lastMark == ';'
		}
		at.Offset, at.AtEnd = at.Offset+int64(theirs.size), theirs.size < len(f.block)
	}
	sequence := strip(block, inHeader)
	ends := shmem.Gather(f.world, endOf(sequence))
	for member, end := range ends {
		if member == rank {
			sequence = append(bytes.Clone(at.Before[maxK-(*k-1):]), sequence...)
		}
		at.Before = endOf(append(at.Before[:], bytes.TrimLeft(end[:], "\x00")...))
	}
	return sequence, nil
}

// endOf returns the last letters of a sequence, after zeros if it has too few.
func endOf(sequence []byte) (end [maxK]byte) {
	n := min(len(sequence), maxK)
	copy(end[maxK-n:], sequence[len(sequence)-n:])
	return end
}

// strip drops white space from a block. Of a header it keeps the '>', which no k-mer can span. A ';' starts a comment.
func strip(block []byte, inHeader bool) []byte {
	sequence := block[:0]
	for _, b := range block {
		switch {
		case b == '\n' || b == '\r':
			inHeader = false
		case inHeader || b <= ' ':
		case b == ';':
			inHeader = true
		default:
			sequence, inHeader = append(sequence, b), b == '>'
		}
	}
	return sequence
}

func (f *fasta) fractionRead() float64 {
	offset, _ := f.file.Seek(0, io.SeekCurrent)
	return float64(offset) / float64(max(f.size, 1))
}

// A fingerprint tells inputs apart by their contents, so that a file may be copied or renamed between runs.
type fingerprint struct{ Size, Hash uint64 }

// fingerprint is collective, and does not depend on the job's size.
func (f *fasta) fingerprint() (fingerprint, error) {
	const piece = 1 << 20
	hash, buffer := uint64(0), make([]byte, piece)
	for i := int64(f.world.Rank()); i*piece < f.size; i += int64(f.world.Size()) {
		data := buffer[:min(piece, f.size-i*piece)]
		if _, err := f.file.ReadAt(data, i*piece); err != nil {
			return fingerprint{}, fmt.Errorf("%s: %w", f.file.Name(), err)
		}
		hash += uint64(crc32.ChecksumIEEE(data)) * uint64(2*i+1)
	}
	return fingerprint{uint64(f.size), shmem.ReduceValue(f.world, shmem.OpSum, hash)}, nil
}
